/** @import { Card, Status, View } from "./types.js" */
import { badge, classes, command, count, h, legend, number, section, table } from "./dom.js";
import { drills } from "./drill.js";
import { faultMap } from "./map.js";

/** @param {View} view */
export function overview(view) {
  const findings = view.cards.filter((c) => c.name !== "inconclusive");
  const doubts = view.cards.filter((c) => c.name === "inconclusive");
  return h("main", {},
    verdict(view),
    findings.length > 0 && section("findings", "Findings", "One for each bug, however many runs show it.", cards(findings)),
    doubts.length > 0 && section("inconclusive", "Inconclusive", "Runs that could not be judged, by reason.", cards(doubts)),
    view.drills.length > 0 && drills(view.drills),
    view.drills.length === 0 && view.cells.some((c) => c.fault) && faultMap(view),
    coverage(view),
    view.mechanisms.length > 0 && mechanisms(view),
    view.reached.length + view.unreached.length > 0 && states(view),
    view.remarks.length > 0 && section("notes", "Notes", "",
      h("dl", { class: "remarks" }, view.remarks.flatMap((r) => [h("dt", {}, r.name), h("dd", {}, r.value)]))),
  );
}

/** @param {View} view */
function verdict(view) {
  /** @type {[Status, number][]} */
  const all = [["violated", view.violating], ["inconclusive", view.runs - view.judged], ["held", view.judged - view.violating]];
  const shares = all.filter(([, runs]) => runs > 0);
  const bar = shares.map(([status, runs]) => {
    const piece = h("span", { class: status });
    piece.style.flexGrow = String(runs);
    return piece;
  });
  const exercised = view.invariants.filter((i) => i.exercised > 0).length;
  const scope = [view.breadth, `${exercised} of ${count(view.invariants.length, "invariant")} exercised`];
  return h("header", { id: "top", class: `verdict ${view.verdict}` },
    h("div", {}, h("h1", {}, badge(view.verdict), view.verdict), h("p", {}, view.headline)),
    h("div", { class: "shares" },
      legend(shares.map(([status, runs]) => [badge(status), `${count(runs, "run")} ${status}`])),
      h("div", { class: "bar" }, bar),
      h("p", {}, scope.filter(Boolean).join(" · "))),
    view.gaps.map((gap) => h("p", { class: "gap" }, gap)),
  );
}

/** @param {Card[]} list */
function cards(list) {
  return h("div", { class: "cards" }, list.map((card) =>
    h("details", { class: `card ${card.status}`, id: card.id, open: card.open && "" },
      h("summary", {}, badge(card.status), cardTitle(card), h("span", { class: "context" }, card.context)),
      h("div", { class: "inside" },
        card.lines.length > 0 && h("div", { class: "evidence" }, card.lines.map((line) =>
          h("a", { href: line.n > 0 && `#run/${card.id}/${line.n}`, class: classes(line.fault && "fault") },
            h("span", { class: "stamp" }, line.stamp), line.text, line.note && h("b", {}, `   ${line.note}`)))),
        card.rows.length === 0 && card.caveat && h("p", { class: "context" }, card.caveat),
        card.advice && h("p", { class: "advice" }, card.advice),
        h("div", { class: "actions" },
          card.rows.length > 0 && h("a", { class: "button", href: `#run/${card.id}` }, "Open the run"),
          card.command && command(card.command))))));
}

/** @param {Card} card */
export function cardTitle(card) {
  const tagged = card.status === "flaky" || card.status === "accepted";
  return h("span", { class: "title" }, h("code", {}, card.name), " ", card.message, tagged && h("small", {}, card.status));
}

/** @param {number} share */
function meter(share) {
  const level = h("span");
  level.style.width = share > 0 ? `max(2px, ${100 * share}%)` : "0";
  return h("td", {}, h("span", { class: "meter" }, level));
}

/** @param {View} view */
function coverage(view) {
  const order = ["violated", "not-exercised", "held"];
  const rows = view.invariants.toSorted((a, b) => order.indexOf(a.status) - order.indexOf(b.status)).map((i) =>
    h("tr", { class: i.status },
      h("th", { scope: "row" }, badge(i.status), h("code", {}, i.name)),
      h("td", { class: "figure" }, number(i.exercised)),
      meter(i.exercised / view.runs),
      h("td", { class: "status" }, i.violated ? `violated in ${number(i.violated)}` : i.status.replace("-", " ")),
      h("td", { class: "prose", title: i.promise }, i.exercised || !i.needs ? i.promise : `needs ${i.needs}`)));
  return section("invariants", "Invariants", "One that no run exercised has not been shown to hold.",
    table("coverage", ["Invariant", "Runs", "", "Status", "Promise"], rows));
}

/** @param {View} view */
function mechanisms(view) {
  const items = view.mechanisms.toSorted((a, b) => Math.sign(a.runs) - Math.sign(b.runs)).map((m) =>
    h("tr", { class: m.runs ? "fired" : "inconclusive" },
      h("th", { scope: "row" }, h("code", {}, m.name)),
      h("td", { class: "figure" }, number(m.runs)),
      meter(m.rate),
      h("td", { class: "status" }, m.runs ? `${number(100 * m.rate)}%` : "never fired")));
  const half = Math.ceil(items.length / 2);
  const halves = [items.slice(0, half), items.slice(half)].filter((rows) => rows.length > 0);
  return section("mechanisms", "Mechanisms", "The share of runs in which each safeguard fired. One that never did is untested.",
    h("div", { class: "pair" }, halves.map((rows) => table("coverage", ["Mechanism", "Runs", "", "Rate"], rows))));
}

/** @param {View} view */
function states(view) {
  /** @type {(names: string[]) => HTMLElement} */
  const chips = (names) => h("ul", { class: "chips" }, names.map((name) => h("li", {}, name)));
  return section("search", "Search", "The states that the search did and did not get to.",
    view.unreached.length > 0 && h("details", { open: "" }, h("summary", {}, `${number(view.unreached.length)} never reached`), chips(view.unreached)),
    h("details", {}, h("summary", {}, `${number(view.reached.length)} reached`), chips(view.reached)));
}
