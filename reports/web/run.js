/** @import { Card, Row } from "./types.js" */
import { cardTitle } from "./card.js";
import { badge, command, count, h, table } from "./dom.js";
import { eventDetail, eventLine } from "./events.js";
import { isCited, drawTimeline, timelineLegend } from "./timeline.js";

/**
 * One run: its timeline, its events, and the chosen event in full.
 * @param {Card} card
 * @param {string[]} texts
 */
export function runPage(card, texts) {
  const cited = new Set(card.cited);
  const keys = [...new Set(card.rows.flatMap((row) => row.key ?? []))];
  const follower = h("select", { "aria-label": "Follow one idempotency key" }, h("option", {}, "Follow a key…"), keys.map((key) => h("option", {}, key)));
  const everything = h("input", { type: "checkbox" });
  const minor = card.rows.filter((row) => row.minor).length;
  const chart = h("div");
  const list = h("div", { class: "panel event-list" });
  const detail = h("aside", { class: "panel detail", "aria-label": "The chosen event" });

  /** @type {Map<Row, HTMLElement>} the rows on show */
  let lines = new Map();
  /** @type {ReturnType<typeof drawTimeline>} */
  let timeline;
  let chosen = card.rows[0];

  function draw() {
    const key = keys[follower.selectedIndex - 1];
    /** @param {Row} row */
    const followed = (row) => key === undefined || row.key === key || row.kind === "crash" || row.kind === "fault" || row.text.includes(key);
    const rows = card.rows.filter((row) => !row.minor || everything.checked || (key !== undefined && followed(row)));
    timeline = drawTimeline(rows, cited, chart.clientWidth);
    for (const [row, mark] of timeline.marks) {
      mark.classList.toggle("faded", !followed(row));
      if (followed(row)) mark.onclick = () => choose(row);
    }
    lines = new Map(rows.filter(followed).map((row) => [row, eventLine(row, cited)]));
    lines.forEach((line, row) => (line.onclick = () => choose(row)));
    const events = table("events", ["#", "Time", "Event", "What happened", "The agent was told"], [...lines.values()]);
    events.setAttribute("role", "grid");
    chart.replaceChildren(timeline.element);
    list.replaceChildren(events);
    show(lines.has(chosen) ? chosen : [...lines.keys()][0]);
  }

  /** @param {Row} row */
  function show(row) {
    const line = lines.get(row);
    if (!line) return;
    lines.forEach((other) => {
      other.ariaSelected = String(other === line);
      other.tabIndex = other === line ? 0 : -1;
    });
    chosen = row;
    timeline.reveal(row);
    detail.replaceChildren(eventDetail(row, texts, follow));
    const offset = line.offsetTop - list.scrollTop;
    if (offset < 30 || offset > list.clientHeight - line.offsetHeight) list.scrollTop = line.offsetTop - list.clientHeight / 3;
    history.replaceState(history.state, "", `#run/${card.id}/${row.ticks[0].n}`);
  }

  /** @param {Row} row */
  function choose(row) {
    show(row);
    lines.get(row)?.focus();
  }

  /** @param {string} key */
  function follow(key) {
    follower.selectedIndex = keys.indexOf(key) + 1;
    draw();
    choose(chosen);
  }

  follower.onchange = everything.onchange = draw;
  const element = h("article", { class: `run ${card.status}` },
    h("div", { class: "heading" }, h("h1", {}, badge(card.status), cardTitle(card, true)), backLink()),
    h("p", { class: "context" }, [card.context, card.caveat].filter(Boolean).join(" · ")),
    card.advice && h("p", { class: "advice" }, card.advice),
    card.command && command(card.command),
    h("div", { class: "panel" },
      h("div", { class: "toolbar" }, keys.length > 0 && follower, minor > 0 && h("label", {}, everything, `Show ${count(minor, "more event")}`), timelineLegend()),
      chart),
    h("div", { class: "split" }, list, detail),
    h("p", { class: "context hint" }, "↑ ↓ or j k move through the events · n goes to the next that shows the violation · Esc goes back"));

  return {
    card,
    element,
    /** @param {number} n the event to show; by default the first that shows the violation */
    open(n) {
      const asked = card.rows.find((row) => row.ticks.some((tick) => tick.n === n));
      chosen = asked ?? card.rows.find((row) => isCited(row, cited)) ?? chosen;
      everything.checked ||= Boolean(asked?.minor) || minor === card.rows.length;
      follower.selectedIndex = 0;
      draw();
      lines.get(chosen)?.focus({ preventScroll: true });
      lines.get(chosen)?.scrollIntoView({ block: "nearest" });
    },
    /** @param {KeyboardEvent} e */
    key(e) {
      const scrolling = e.key.startsWith("Arrow") && e.target instanceof Node && detail.contains(e.target);
      if (e.ctrlKey || e.metaKey || e.altKey || e.target === follower || scrolling) return;
      const shown = [...lines.keys()];
      const at = shown.indexOf(chosen);
      const evidence = [...shown.slice(at + 1), ...shown].find((row) => isCited(row, cited));
      const next = { ArrowUp: shown[at - 1], k: shown[at - 1], ArrowDown: shown[at + 1], j: shown[at + 1], n: evidence }[e.key];
      if (!next) return;
      e.preventDefault();
      choose(next);
    },
  };
}

function backLink() {
  return h("a", { href: "#back", class: "back" }, "← All results");
}

/** @param {Card | undefined} card */
export function missingRun(card) {
  return h("article", { class: "run" },
    h("div", { class: "heading" }, h("h1", {}, "This report does not hold that run"), backLink()),
    h("p", { class: "context" }, card ? card.caveat || "Its tape is not in the page." : "The link may be from an earlier report."),
    card?.command && command(card.command));
}
