/** @import { Status, View } from "./types.js" */
import { cards } from "./card.js";
import { badge, count, h, legend, number, section, table } from "./dom.js";
import { drills } from "./drill.js";
import { breadth, faultMap } from "./map.js";
import { untested, untestedCounts } from "./untested.js";

/** @param {View} view */
export function overview(view) {
  const findings = view.cards.filter((c) => c.name !== "inconclusive");
  const doubts = view.cards.filter((c) => c.name === "inconclusive");
  const unshown = untestedCounts(view) !== "" && untested(view);
  return h("main", {},
    verdict(view),
    view.verdict === "held" && unshown,
    findings.length > 0 && section("findings", "Findings", "Each is listed once, however many runs show it.", cards(findings)),
    doubts.length > 0 && section("inconclusive", "Inconclusive", "Runs that could not be judged, by reason.", cards(doubts)),
    view.drills.length > 0 && drills(view.drills),
    view.squares.some((square) => square.fault) && faultMap(view),
    view.verdict !== "held" && unshown,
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
  const scope = [breadth(view.squares), `${exercised} of ${count(view.invariants.length, "invariant")} exercised`];
  return h("header", { id: "top", class: `verdict ${view.verdict}` },
    h("div", {}, h("h1", {}, badge(view.verdict), view.verdict), h("p", {}, view.headline)),
    h("div", { class: "shares" },
      legend(shares.map(([status, runs]) => [badge(status), `${count(runs, "run")} ${status}`])),
      h("div", { class: "bar" }, bar),
      h("p", {}, scope.filter(Boolean).join(" · "))),
    view.gaps.map((gap) => h("p", { class: "gap" }, gap)),
    untestedCounts(view) && h("p", { class: "gap" }, h("a", { href: "#untested" }, "Not shown"), `: ${untestedCounts(view)}`),
  );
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
      h("td", { class: "prose" }, i.promise, !i.exercised && i.needs && h("div", {}, `Needs ${i.needs}`))));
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
