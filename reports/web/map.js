/** @import { Square, Status, View } from "./types.js" */
/** @import { Spot } from "./grid.js" */
import { accountLine } from "./card.js";
import { badge, command, count, glyphs, groupBy, h, legend, section } from "./dom.js";
import { grid, squareLook } from "./grid.js";

/** @param {View} view */
export function faultMap(view) {
  const steps = groupBy(view.steps, (step) => step.case ?? "");
  const cases = [...groupBy(view.squares, (square) => square.case ?? "")];
  const frame = h("div", { class: "scroll" });
  const panel = h("div", { class: "square-panel", "aria-live": "polite" });
  /** @param {number} i */
  const gridOf = (i) => {
    const [name, squares] = cases[i];
    return grid(name, steps.get(name) ?? [], squares, (spot, element, byKey) => {
      panel.replaceChildren(spotDetail(view, spot));
      if (byKey) uncover(element, frame, panel);
    });
  };

  // One case at a time keeps the page small, and the faults' names in sight.
  const failures = cases.map(([, squares]) => squares.filter((square) => square.accounts[0].status === "violated").length);
  const tabs = cases.map(([name], i) => h("button", { type: "button" }, name, failures[i] > 0 && h("b", {}, ` ✗ ${failures[i]}`)));
  let current = Math.max(0, failures.findIndex(Boolean));
  const draw = (shown = current) => {
    current = shown;
    tabs.forEach((tab, i) => tab.setAttribute("aria-pressed", String(i === current)));
    frame.replaceChildren(gridOf(current));
    panel.replaceChildren(h("p", { class: "context" }, "Choose a square, or move with the arrow keys. A square with a finding or a doubt opens its run."));
  };
  tabs.forEach((tab, i) => (tab.onclick = () => draw(i)));
  addEventListener("beforeprint", () => frame.replaceChildren(...cases.map((_, i) => gridOf(i))));
  addEventListener("afterprint", () => draw());
  draw();

  return section("map", "Map", "The worst outcome of the runs in which each fault fired at each step.",
    h("div", { class: "panel" }, h("div", { class: "toolbar" }, cases.length > 1 && h("div", { class: "tabs" }, tabs), mapLegend(view)), frame, panel));
}

/**
 * How many faults fired, at how many steps.
 * @param {Square[]} squares
 */
export function breadth(squares) {
  const judged = squares.filter((s) => s.fault && s.accounts.some((account) => account.name !== "inconclusive"));
  /** @type {(keyOf: (square: Square) => string | undefined) => number} */
  const distinct = (keyOf) => new Set(judged.flatMap((square) => keyOf(square) ?? [])).size;
  const [faults, steps, cases] = [distinct((s) => s.fault), distinct((s) => s.step && `${s.case}\n${s.step}`), distinct((s) => s.case)];
  return [faults > 0 && `${count(faults, "fault")} fired`, steps > 0 && `at ${count(steps, "step")}`, cases > 1 && `of ${count(cases, "case")}`]
    .filter(Boolean).join(" ");
}

/** @param {View} view */
function mapLegend(view) {
  const present = new Set(view.squares.map(squareLook));
  /** @type {Status[]} */
  const statuses = ["violated", "flaky", "inconclusive", "accepted", "held"];
  /** @type {[string, string, string][]} */
  const looks = statuses.flatMap((s) => [[`square ${s}`, glyphs[s], s], [`square ${s} shared`, glyphs[s], `${s}, with other faults`]]);
  const entries = looks.filter(([look]) => present.has(look));
  if (view.steps.length > 0) entries.push(["blank untested", "", "not tested"], ["blank unfit", "", "does not apply"]);
  else entries.push(["blank unknown", "", "no run is counted here"]);
  return legend(entries.map(([look, glyph, text]) => [h("span", { class: look }, glyph), text]));
}

/**
 * Scrolls a square out from under whatever sticks to the edges.
 * @param {HTMLElement} square
 * @param {HTMLElement} frame
 * @param {HTMLElement} panel
 */
function uncover(square, frame, panel) {
  const gap = 6;
  const box = square.getBoundingClientRect();
  /** @type {(element: Element | null | undefined) => DOMRect} */
  const boxOf = (element) => (element ?? frame).getBoundingClientRect();
  const names = boxOf(square.parentElement?.firstElementChild);
  frame.scrollLeft += Math.min(0, box.left - names.right - gap) + Math.max(0, box.right - boxOf(frame).right + gap);
  const ceiling = boxOf(document.querySelector("nav")).bottom;
  scrollBy(0, Math.min(0, box.top - ceiling - gap) + Math.max(0, box.bottom + panel.offsetHeight - innerHeight + gap));
}

const blanks = {
  untested: "Not tested: no run had this fault fire here. mishap sweep tries each fault at each step.",
  unfit: "Does not apply: this fault cannot strike this step.",
  unknown: "No run is counted here.",
};

/**
 * @param {View} view
 * @param {Spot} spot
 */
function spotDetail(view, { fault, step, square, blank }) {
  const title = [h("code", {}, fault || "no fault fired"), step && " at ", step && h("code", {}, step)];
  if (!square) return h("div", {}, h("p", {}, title), h("p", { class: "context" }, blanks[blank]));
  const line = view.play ? view.play.replace("{}", () => square.word) : square.show;
  return h("div", {},
    h("p", {}, badge(square.accounts[0].status), title, h("span", { class: "context" }, count(square.runs, "run"))),
    square.accounts.map(accountLine),
    line && command(line));
}
