/** @import { Card, Cell, Status, View } from "./types.js" */
import { badge, classes, command, count, glyphs, groupBy, h, legend, section } from "./dom.js";

/** @param {View} view */
export function faultMap(view) {
  const cards = new Map(view.cards.map((card) => [card.id, card]));
  const cases = [...groupBy(view.cells, (cell) => cell.case ?? "")];
  const frame = h("div", { class: "scroll" });
  const panel = h("div", { class: "cell-panel", "aria-live": "polite" }, h("p", { class: "context" }, "Choose a square, or move with the arrow keys."));
  /** @param {Cell} cell */
  const choose = (cell) => panel.replaceChildren(cellDetail(view, cell, cards));

  // One case at a time keeps the page small, and the faults' names in sight.
  const failures = cases.map(([, cells]) => cells.filter((cell) => cellStatus(cell, cards) === "violated").length);
  const tabs = cases.map(([name], i) => h("button", { type: "button" }, name, failures[i] > 0 && h("b", {}, ` ✗ ${failures[i]}`)));
  let current = Math.max(0, failures.findIndex(Boolean));
  const draw = (shown = current) => {
    current = shown;
    tabs.forEach((tab, i) => tab.setAttribute("aria-pressed", String(i === current)));
    frame.replaceChildren(grid(...cases[current], cards, choose));
  };
  tabs.forEach((tab, i) => (tab.onclick = () => draw(i)));
  addEventListener("beforeprint", () => frame.replaceChildren(...cases.map((one) => grid(...one, cards, choose))));
  addEventListener("afterprint", () => draw());
  draw();

  const present = new Set(view.cells.map((cell) => cellStatus(cell, cards)));
  /** @type {Status[]} */
  const statuses = ["violated", "flaky", "inconclusive", "accepted", "held"];
  /** @type {[Node, string][]} */
  const key = statuses.filter((s) => present.has(s)).map((s) => [h("span", { class: `square ${s}` }, glyphs[s]), s]);
  if (view.cells.some((cell) => embedded(cell, cards))) key.push([h("span", { class: "square embedded" }), "opens its run"]);
  return section("map", "Map", "The worst outcome of each fault at each step. A run with several faults counts under its first.",
    h("div", { class: "panel" }, h("div", { class: "toolbar" }, cases.length > 1 && h("div", { class: "tabs" }, tabs), legend(key)), frame, panel));
}

/**
 * @param {Cell} cell
 * @param {Map<string, Card>} cards
 */
function cardsOf(cell, cards) {
  return (cell.shows ?? []).flatMap((id) => cards.get(id) ?? []);
}

/**
 * @param {Cell} cell
 * @param {Map<string, Card>} cards
 * @returns {Status}
 */
function cellStatus(cell, cards) {
  /** @type {Status[]} */
  const worstFirst = ["violated", "flaky", "inconclusive", "accepted"];
  const shown = cardsOf(cell, cards);
  return worstFirst.find((status) => shown.some((card) => card.status === status)) ?? cell.outcome;
}

/**
 * The card whose run is the cell's own, if the page holds it.
 * @param {Cell} cell
 * @param {Map<string, Card>} cards
 */
function embedded(cell, cards) {
  return cardsOf(cell, cards).find((card) => card.order === cell.order && card.rows.length > 0);
}

/**
 * @param {string} name the case
 * @param {Cell[]} cells
 * @param {Map<string, Card>} cards
 * @param {(cell: Cell) => void} choose
 */
function grid(name, cells, cards, choose) {
  const faults = [...new Set(cells.map((cell) => cell.fault ?? ""))];
  /** @type {Map<EventTarget | null, { cell: Cell, row: number, column: number }>} */
  const places = new Map();
  /** @type {HTMLElement[][]} */
  const squares = [];
  const rows = [...groupBy(cells, (cell) => cell.step ?? "")].map(([step, inStep]) => {
    const row = squares.push([]) - 1;
    const byFault = new Map(inStep.map((cell) => [cell.fault ?? "", cell]));
    return h("tr", {}, h("th", { scope: "row", title: step }, step || "no step"), faults.map((fault, column) => {
      const cell = byFault.get(fault);
      if (!cell) return h("td");
      const status = cellStatus(cell, cards);
      const label = `${fault || "no fault"}${step && ` at ${step}`}: ${status}`;
      const look = classes("square", status, embedded(cell, cards) && "embedded");
      const square = h("td", { class: look, tabindex: -1, title: label, "aria-label": label }, glyphs[status]);
      places.set(square, { cell, row, column });
      return (squares[row][column] = square);
    }));
  });
  const head = h("tr", {}, h("td", { class: "case" }, name), faults.map((fault) => h("th", { scope: "col" }, h("span", {}, fault || "no fault"))));
  head.style.height = `${Math.min(138, 16 + 6 * Math.max(8, ...faults.map((fault) => fault.length)))}px`;
  const element = h("table", { class: "map", role: "grid", "aria-label": "Faults by step" }, h("thead", {}, head), h("tbody", {}, rows));

  let current = squares[0].find(Boolean);
  current?.setAttribute("tabindex", "0");
  element.addEventListener("focusin", ({ target }) => {
    const place = places.get(target);
    if (!place) return;
    current?.setAttribute("tabindex", "-1");
    current = squares[place.row][place.column];
    current.tabIndex = 0;
    choose(place.cell);
  });
  /** @param {Event} e */
  const open = (e) => {
    const place = places.get(e.target);
    const card = place && embedded(place.cell, cards);
    if (card) location.hash = `run/${card.id}`;
  };
  element.onclick = open;
  element.onkeydown = (e) => {
    const place = places.get(e.target);
    const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[e.key];
    if (e.key === "Enter") open(e);
    if (!place || !step) return;
    e.preventDefault();
    neighbour(squares, place.row, place.column, step)?.focus();
  };
  return element;
}

/**
 * The next square along a row, or the nearest one in the next row: a sparse map has no dead ends.
 * @param {HTMLElement[][]} squares
 * @param {number} row
 * @param {number} column
 * @param {number[]} step
 */
function neighbour(squares, row, column, [down, right]) {
  const next = squares[row + down] ?? [];
  const columns = Object.keys(next).map(Number).filter((c) => right === 0 || Math.sign(c - column) === right);
  return /** @type {HTMLElement | undefined} */ (next[columns.sort((a, b) => Math.abs(a - column) - Math.abs(b - column))[0]]);
}

/**
 * @param {View} view
 * @param {Cell} cell
 * @param {Map<string, Card>} cards
 */
function cellDetail(view, cell, cards) {
  const facts = [cell.case, cell.scenario, cell.runs > 1 && `the worst of ${count(cell.runs, "run")}`];
  return h("div", {},
    h("p", {}, badge(cellStatus(cell, cards)), h("code", {}, cell.fault || "no fault"), cell.step && [" at ", h("code", {}, cell.step)],
      h("span", { class: "context" }, facts.filter(Boolean).join(" · "))),
    cardsOf(cell, cards).map((card) => h("p", {}, h("a", { href: card.rows.length ? `#run/${card.id}` : `#${card.id}` }, `${card.name}: ${card.message}`))),
    view.play && command(view.play.replace("{}", () => cell.word)));
}
