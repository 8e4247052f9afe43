/** @import { Square, Step } from "./types.js" */
import { classes, glyphs, groupBy, h } from "./dom.js";

/**
 * A place on the map. Blank says why it has no square, if it has none.
 * @typedef {{ fault: string, step: string, square?: Square, blank: "untested" | "unfit" | "unknown" }} Spot
 */

const inOrder = new Intl.Collator("en", { numeric: true }).compare;

/** @param {Square} square */
export function squareLook(square) {
  return classes("square", square.accounts[0].status, square.shared && "shared");
}

/**
 * Lays one case out: the steps of its run with no fault, and then those that only a fault brings about.
 * @param {Step[]} steps
 * @param {Square[]} squares
 */
function spotsOf(steps, squares) {
  const faults = [...new Set(squares.map((square) => square.fault ?? ""))];
  const byStep = groupBy(squares, (square) => square.step ?? "");
  const fits = new Map(steps.map((step) => [step.name, new Set(step.fits)]));
  const usual = [...fits].filter(([name, fitting]) => byStep.has(name) || faults.some((fault) => fitting.has(fault))).map(([name]) => name);
  const others = [...byStep.keys()].filter((name) => !fits.has(name)).sort((a, b) => Number(!a) - Number(!b) || inOrder(a, b));
  /** @type {Spot[][]} */
  const rows = [...usual, ...others].map((step) => {
    const byFault = new Map(byStep.get(step)?.map((square) => [square.fault ?? "", square]));
    return faults.map((fault) => {
      const fit = step && fault && (fits.get(step)?.has(fault) ?? true);
      return { fault, step, square: byFault.get(fault), blank: steps.length === 0 ? "unknown" : fit ? "untested" : "unfit" };
    });
  });
  const untried = [...new Set(steps.flatMap((step) => step.fits))].filter((fault) => !faults.includes(fault)).sort();
  return { faults, rows, usual: usual.length, untried };
}

/** @param {Spot} spot */
function spotElement({ fault, step, square, blank }) {
  const state = square?.accounts[0].status ?? { untested: "not tested", unfit: "does not apply", unknown: "no run" }[blank];
  const label = `${fault || "no fault"}${step && ` at ${step}`}: ${state}`;
  const look = square ? squareLook(square) : `blank ${blank}`;
  return h("td", { class: look, tabindex: -1, title: label, "aria-label": label }, square && glyphs[square.accounts[0].status]);
}

/**
 * @param {string} name the case
 * @param {Step[]} steps
 * @param {Square[]} squares
 * @param {(spot: Spot, element: HTMLElement, byKey: boolean) => void} choose
 */
export function grid(name, steps, squares, choose) {
  const { faults, rows, usual, untried } = spotsOf(steps, squares);
  const elements = rows.map((spots) => spots.map(spotElement));
  /** @type {Map<EventTarget | null, [number, number]>} */
  const places = new Map(elements.flatMap((row, r) => row.map((element, c) => [element, [r, c]])));
  const lines = rows.map(([{ step }], r) =>
    h("tr", { class: r > 0 && r === usual && "apart" }, h("th", { scope: "row", title: step }, h("span", {}, step || "no step")), elements[r]));
  const head = h("tr", {}, h("td", { class: "case" }, name), faults.map((fault) => h("th", { scope: "col" }, h("span", {}, fault || "no fault"))));
  head.style.height = `${Math.min(138, 16 + 6 * Math.max(8, ...faults.map((fault) => fault.length)))}px`;
  const table = h("table", { class: "map", role: "grid", "aria-label": "Faults by step" }, h("thead", {}, head), h("tbody", {}, lines));

  let current = elements.flat().find((element) => element.classList.contains("square"));
  current?.setAttribute("tabindex", "0");
  table.addEventListener("focusin", ({ target }) => {
    const [r, c] = places.get(target) ?? [];
    if (r === undefined || c === undefined) return;
    current?.setAttribute("tabindex", "-1");
    current = elements[r][c];
    current.tabIndex = 0;
    choose(rows[r][c], current, current.matches(":focus-visible"));
  });
  table.onclick = ({ target }) => {
    const place = places.get(target);
    const run = place && rows[place[0]][place[1]].square?.accounts[0].run;
    if (run) location.hash = `run/${run}`;
  };
  table.onkeydown = (e) => {
    const place = places.get(e.target);
    const move = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[e.key];
    if (e.key === "Enter") current?.click();
    if (!place || !move || e.altKey) return;
    e.preventDefault();
    elements[place[0] + move[0]]?.[place[1] + move[1]]?.focus({ preventScroll: true });
  };
  return h("div", { class: "sheet" }, table,
    untried.length > 0 && h("p", { class: "context untried" }, `These fit, and fired in no run: ${untried.join(", ")}.`));
}
