/** @import { Row, Tick } from "./types.js" */
import { classes, groupBy, h, legend, span, svg } from "./dom.js";

const trackHeight = 28;
const maxTracks = 6;
const axisHeight = 24;
const margin = 22;
/** The tools' lanes come between the model's and the store's. */
const laneOrder = new Map([["caller", -3], ["process", -2], ["model", -1], ["store", 1], ["reports", 2], ["telemetry", 3]]);

/**
 * Places events in order, a little further apart after a wait. On a linear
 * axis one timeout would squeeze a whole run into a pixel.
 * @param {Tick[]} ticks in order
 * @param {number} room in pixels
 */
function scale(ticks, room) {
  let end = 0;
  const offsets = ticks.map((tick, i) => (end += i && 1 + Math.log10(1 + 20 * Math.max(0, tick.at - ticks[i - 1].at))));
  const unit = Math.max(7, (room - 2 * margin) / Math.max(1, end));
  return { x: new Map(ticks.map((tick, i) => [tick.n, margin + offsets[i] * unit])), width: 2 * margin + end * unit };
}

/** @type {Record<string, (x: number, y: number) => SVGElement>} */
const shapes = {
  fault: (x, y) => svg("path", { class: "fault", d: `M${x} ${y - 7}l6.5 7-6.5 7-6.5-7z` }),
  effect: (x, y) => svg("circle", { class: "effect", cx: x, cy: y, r: 4 }),
  note: (x, y) => svg("circle", { class: "note", cx: x, cy: y, r: 3 }),
  crash: (x, y) => svg("path", { class: "crash", d: `M${x - 5} ${y - 5}l10 10m0-10l-10 10` }),
  cited: (x, y) => outline("cited", x + 2, x - 2, y),
  call: (x, y) => callBar(x - 9, x + 9, y, false),
  failed: (x, y) => callBar(x - 9, x + 9, y, true),
};

/**
 * @param {number} from
 * @param {number} to
 * @param {number} y
 * @param {boolean | undefined} failed
 */
function callBar(from, to, y, failed) {
  return svg("rect", { class: classes("call", failed && "failed"), x: from, y: y - 6, width: Math.max(4, to - from), height: 12, rx: 3 });
}

/**
 * @param {string} look
 * @param {number} from
 * @param {number} to
 * @param {number} y
 */
function outline(look, from, to, y) {
  return svg("rect", { class: look, x: from - 9, y: y - 10, width: to - from + 18, height: 20, rx: 6 });
}

/**
 * Gives each row a track in its lane, so that calls in parallel lie side by side.
 * @param {Row[]} rows
 */
function tracksOf(rows) {
  /** @type {number[]} the last event on each track */
  const ends = [];
  const tracks = rows.map((row) => {
    const free = ends.findIndex((end) => end <= row.ticks[0].n);
    const track = free >= 0 ? free : Math.min(ends.length, maxTracks - 1);
    ends[track] = Math.max(ends[track] ?? 0, row.until ?? row.ticks[row.ticks.length - 1].n);
    return track;
  });
  return { tracks, size: ends.length };
}

/**
 * Draws a run with a lane for the caller, the process, the model, each tool and the store.
 * @param {Row[]} rows
 * @param {Set<number>} cited
 * @param {number} room in pixels
 */
export function drawTimeline(rows, cited, room) {
  const labelWidth = room < 600 ? 104 : 188;
  const ticks = rows.flatMap((row) => row.ticks).sort((a, b) => a.n - b.n);
  const { x, width } = scale(ticks, room - labelWidth - 1);
  /** @type {(tick: Tick) => number} */
  const xOf = (tick) => x.get(tick.n) ?? 0;

  let height = 0;
  /** @type {Map<Row, number>} */
  const ys = new Map();
  /** @type {SVGElement[]} */
  const rules = [];
  const lanes = [...groupBy(rows, (row) => row.lane)].sort(([a], [b]) => (laneOrder.get(a) ?? 0) - (laneOrder.get(b) ?? 0));
  const labels = lanes.map(([name, inLane]) => {
    const { tracks, size } = tracksOf(inLane);
    inLane.forEach((row, i) => ys.set(row, height + (tracks[i] + 0.5) * trackHeight));
    height += size * trackHeight;
    rules.push(svg("path", { class: "rule", d: `M0 ${height - 0.5}H${width}` }));
    const label = h("li", { title: name }, name);
    label.style.width = `${labelWidth}px`;
    label.style.height = `${size * trackHeight}px`;
    return label;
  });

  const marks = new Map([...ys].map(([row, y]) => {
    const from = xOf(row.ticks[0]);
    const to = x.get(row.until ?? 0) ?? xOf(row.ticks[row.ticks.length - 1]);
    return [row, svg("g", { class: "mark" },
      svg("title", {}, `#${row.ticks[0].n} ${row.text}`),
      outline("halo", from, to, y),
      row.kind === "crash" && svg("path", { class: "cut", d: `M${from} 0V${height}` }),
      row.kind === "call" || row.until ? callBar(from, to, y, row.failed) : shapes[row.kind](from, y),
      row.ticks.flatMap((tick) => [row.kind === "call" && tick.fault && shapes.fault(xOf(tick), y), tick.effect && shapes.effect(xOf(tick), y)]),
      isCited(row, cited) && outline("cited", from, to, y))];
  }));

  let labelled = { x: -Infinity, text: "" };
  const axis = ticks.flatMap((tick) => {
    const text = span(Math.round(1000 * tick.at));
    if (xOf(tick) - labelled.x < 80 || text === labelled.text) return [];
    labelled = { x: xOf(tick), text };
    return [svg("path", { class: "rule", d: `M${labelled.x} 0V${height + 4}` }), svg("text", { x: labelled.x, y: height + 16, "text-anchor": "middle" }, text)];
  });
  const size = { width, height: height + axisHeight, viewBox: `0 0 ${width} ${height + axisHeight}` };
  const frame = h("div", { class: "scroll" },
    svg("svg", { ...size, role: "img", "aria-label": "Timeline of the events listed below" }, rules, axis, [...marks.values()]));
  const element = h("div", { class: "timeline" }, h("ul", {}, labels), frame);

  /** @param {Row} chosen */
  const reveal = (chosen) => {
    marks.forEach((mark, row) => mark.classList.toggle("chosen", row === chosen));
    const at = xOf(chosen.ticks[0]);
    if (at < frame.scrollLeft || at > frame.scrollLeft + frame.clientWidth - margin) frame.scrollLeft = at - frame.clientWidth / 2;
  };
  return { element, marks, reveal };
}

/**
 * @param {Row} row
 * @param {Set<number>} cited
 */
export function isCited(row, cited) {
  return row.ticks.some((tick) => cited.has(tick.n));
}

export function timelineLegend() {
  const meanings = { call: "call", failed: "failed call", effect: "effect", fault: "fault", crash: "crash", cited: "shows the violation" };
  return legend(Object.entries(meanings).map(([shape, text]) => [svg("svg", { width: 22, height: 22 }, shapes[shape](11, 11)), text]));
}
