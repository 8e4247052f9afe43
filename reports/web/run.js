/** @import { Card, Part, Row } from "./types.js" */
import { badge, classes, command, h, span, table } from "./dom.js";
import { lanes, lanesLegend } from "./lanes.js";
import { cardTitle } from "./overview.js";

/**
 * One run: its timeline, its events, and the chosen event in full.
 * @param {Card} card
 */
export function runPage(card) {
  const { rows } = card;
  const cited = new Set(card.cited);
  const timeline = lanes(rows, cited, Math.min(document.documentElement.clientWidth, 1280) - 48 - 192);
  const lines = rows.map((row) => eventLine(row, cited));
  const detail = h("aside", { class: "panel detail", "aria-label": "The chosen event" });
  const keys = [...new Set(rows.flatMap((row) => row.key ?? []))];
  const follower = h("select", { "aria-label": "Follow one idempotency key" }, h("option", {}, "Follow a key…"), keys.map((key) => h("option", {}, key)));
  let chosen = 0;

  /**
   * @param {number} i
   * @param {boolean} [scroll]
   */
  function choose(i, scroll = true) {
    lines[chosen].setAttribute("aria-selected", "false");
    lines[chosen].tabIndex = -1;
    timeline.marks[chosen].classList.remove("chosen");
    chosen = i;
    lines[i].setAttribute("aria-selected", "true");
    lines[i].tabIndex = 0;
    timeline.marks[i].classList.add("chosen");
    timeline.reveal(i);
    detail.replaceChildren(eventDetail(rows[i], follow));
    lines[i].focus({ preventScroll: true });
    if (scroll) lines[i].scrollIntoView({ block: "nearest" });
    history.replaceState(null, "", `#run/${card.id}/${rows[i].ticks[0].n}`);
  }

  /** @param {string | undefined} key */
  function follow(key) {
    follower.selectedIndex = key === undefined ? 0 : keys.indexOf(key) + 1;
    rows.forEach((row, i) => {
      const other = key !== undefined && row.key !== key && row.kind !== "crash" && row.kind !== "fault" && !row.text.includes(key);
      lines[i].hidden = other;
      timeline.marks[i].classList.toggle("faded", other);
    });
  }

  follower.onchange = () => follow(keys[follower.selectedIndex - 1]);
  rows.forEach((_, i) => {
    lines[i].onclick = () => choose(i);
    timeline.marks[i].onclick = () => choose(i);
  });
  const events = table("events", ["#", "Time", "Event", "What happened", "The agent was told"], lines);
  events.setAttribute("role", "grid");

  const element = h("article", { class: `run ${card.status}` },
    h("a", { href: "#back", class: "back" }, "← All results"),
    h("h1", {}, badge(card.status), cardTitle(card)),
    h("p", { class: "context" }, [card.context, card.caveat].filter(Boolean).join(" · ")),
    card.advice && h("p", { class: "advice" }, card.advice),
    card.command && command(card.command),
    h("div", { class: "panel" }, h("div", { class: "toolbar" }, keys.length > 0 && follower, lanesLegend()), timeline.element),
    h("div", { class: "split" }, h("div", { class: "panel" }, events), detail),
    h("p", { class: "context hint" }, "↑ ↓ or j k move through the events · n goes to the next that shows the violation · Esc goes back"));

  return {
    card,
    element,
    /** @param {number} n the event to show; by default the last that shows the violation */
    open(n) {
      const asked = rows.findIndex((row) => row.ticks.some((tick) => tick.n === n));
      const last = rows.findLastIndex((row) => isCited(row, cited));
      if (rows.length > 0) choose(asked >= 0 ? asked : Math.max(0, last), asked >= 0);
    },
    /** @param {KeyboardEvent} e */
    key(e) {
      if (e.ctrlKey || e.metaKey || e.altKey || e.target === follower) return;
      if (e.key === "Escape") location.hash = "back";
      const shown = rows.map((_, i) => i).filter((i) => !lines[i].hidden);
      const evidence = shown.filter((i) => isCited(rows[i], cited));
      const [before, after] = [shown.findLast((i) => i < chosen), shown.find((i) => i > chosen)];
      const next = { ArrowUp: before, k: before, ArrowDown: after, j: after, n: evidence.find((i) => i > chosen) ?? evidence.at(0) }[e.key];
      if (next === undefined) return;
      e.preventDefault();
      choose(next);
    },
  };
}

/**
 * @param {Row} row
 * @param {Set<number>} cited
 */
function isCited(row, cited) {
  return row.ticks.some((tick) => cited.has(tick.n));
}

/**
 * @param {Row} row
 * @param {Set<number>} cited
 */
function eventLine(row, cited) {
  const [first] = row.ticks;
  const evidence = isCited(row, cited);
  const isCall = row.kind === "call";
  return h("tr", { class: classes(row.kind, evidence && "cited", row.failed && "failed"), tabindex: -1, "aria-selected": "false" },
    h("td", { class: "figure" }, evidence && h("span", { class: "pointer", role: "img", "aria-label": "shows the violation" }, "▸"), String(first.n)),
    h("td", { class: "figure" }, `${first.at.toFixed(2)}s`),
    h("td", { colspan: !isCall && 3 }, h("div", { class: "text" }, row.text),
      isCall && row.ticks.map((tick) => tick.fault && h("div", { class: "fault" }, `◆ ${tick.fault}`))),
    isCall && h("td", { class: classes(row.ticks.some((tick) => tick.effect) && "effect") }, row.happened),
    isCall && h("td", { class: "told" }, row.told, row.said && h("div", { class: "text" }, row.said)));
}

/**
 * @param {Row} row
 * @param {(key: string) => void} follow
 */
function eventDetail(row, follow) {
  const { key, ticks } = row;
  const took = ticks.length > 1 && `took ${span(Math.round(1000 * (ticks[ticks.length - 1].at - ticks[0].at)))}`;
  const button = h("button", { type: "button", title: "Follow this key" }, h("code", {}, key));
  button.onclick = () => key && follow(key);
  const isCall = row.kind === "call";
  return h("div", {},
    h("h2", {}, isCall ? row.lane : row.text),
    h("p", { class: "context" }, [ticks.map((tick) => `#${tick.n}`).join(" "), row.task && `task ${row.task}`, took].filter(Boolean).join(" · ")),
    key && h("p", { class: "key" }, "Key ", button),
    isCall && h("dl", { class: classes("versus", row.failed && "failed") },
      h("div", {}, h("dt", {}, "What happened"), h("dd", {}, row.happened)),
      h("div", {}, h("dt", {}, "The agent was told"), h("dd", {}, row.told))),
    isCall && row.sent && h("h3", {}, "Request"), (row.sent ?? []).map(bodyPart),
    isCall && row.got && h("h3", {}, "Reply"), (row.got ?? []).map(bodyPart));
}

/** @param {Part} part */
function bodyPart(part) {
  // Odd pieces are the names of fields, headers and speakers.
  const pieces = part.text.split(/^( *"(?:[^"\\\n]|\\.)*":|[\w-]+:)(?= )/m);
  return h("details", { open: !part.folded && "" }, h("summary", {}, part.title),
    h("pre", { tabindex: 0 }, pieces.map((piece, i) => (i % 2 ? h("span", { class: "field" }, piece) : piece))));
}
