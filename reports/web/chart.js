/** @import { Drill, Sample } from "./types.js" */
import { h, span, svg } from "./dom.js";

/** @typedef {{ name: string, style: string, value: (sample: Sample) => number }} Trace */

const box = { height: 150, left: 46, right: 8, top: 18, bottom: 20 };

/**
 * The first of the steps, times a power of ten, that is at least n.
 * @param {number} n
 * @param {number[]} steps
 */
function roundUp(n, steps) {
  const power = 10 ** Math.floor(Math.log10(n));
  return power * (steps.find((step) => step * power >= n) ?? 10);
}

/**
 * A round time, in milliseconds, that is at least ms.
 * @param {number} ms
 */
function roundTime(ms) {
  const unit = ms > 30_000 ? 60_000 : 1;
  return unit * roundUp(Math.max(1, ms / unit), [1, 2, 5]);
}

/**
 * Draws traces over a drill's time, with its faults shaded, at one pixel to the unit.
 * @param {Drill} drill
 * @param {Trace[]} traces
 * @param {(value: number) => string} format
 * @param {string} ending what to write where the first trace ends
 * @param {number} width
 */
function plotOf(drill, traces, format, ending, width) {
  const { samples, step_ms: step } = drill.series;
  const end = Math.max(1, samples.length * step);
  const peak = Math.max(1, ...traces.flatMap((trace) => samples.map(trace.value)));
  const top = format === span ? 2 * roundTime(peak / 2) : roundUp(peak, [1, 2, 3, 4, 6, 8]);
  const axisY = box.height - box.bottom;
  /** @type {(ms: number) => number} */
  const x = (ms) => box.left + ((width - box.left - box.right) * ms) / end;
  /** @type {(value: number) => number} */
  const y = (value) => axisY - ((axisY - box.top) * value) / top;

  const shades = drill.trouble.map(({ from_ms: from, to_ms: to }) =>
    svg("rect", { class: "phase", x: x(from), y: box.top, width: Math.max(1, x(to) - x(from)), height: axisY - box.top }));
  const phases = drill.phases.flatMap((phase, i) => {
    const [from, to] = [x(phase.from_ms), x(drill.phases[i + 1]?.from_ms ?? end)];
    return [svg("path", { class: "rule", d: `M${from} 4V${axisY}` }), to - from > 6 * phase.name.length + 4 && svg("text", { x: from + 4, y: 12 }, phase.name)];
  });
  const levels = [0, top / 2, top].flatMap((level) => [
    svg("path", { class: "rule", d: `M${box.left} ${y(level)}H${x(end)}` }),
    svg("text", { x: box.left - 6, y: y(level) + 3, "text-anchor": "end" }, format(level)),
  ]);
  const times = [];
  for (let ms = 0; x(ms) < width - 20; ms += roundTime((70 * end) / width)) {
    times.push(svg("text", { x: x(ms), y: box.height - 5, "text-anchor": "middle" }, span(ms)));
  }
  const lines = traces.flatMap((trace) => {
    const points = samples.map((sample, i) => `${x((i + 0.5) * step).toFixed(1)} ${y(trace.value(sample)).toFixed(1)}`).join(" ");
    return [
      trace.style === "main" && svg("polygon", { class: "area", points: `${x(step / 2)} ${axisY} ${points} ${x(end - step / 2)} ${axisY}` }),
      svg("polyline", { class: `trace ${trace.style}`, points }),
    ];
  });
  const converged = drill.converged && svg("path", { class: "converged", d: `M${x(drill.healed_ms + drill.converge_ms)} ${box.top}V${axisY}` });
  const last = samples.at(-1);
  const note = last && ending && svg("text", { class: "ending", x: x(end), y: y(traces[0].value(last)) - 8, "text-anchor": "end" }, ending);
  return { peak, x, element: svg("g", {}, shades, phases, levels, times, converged, lines, note) };
}

/**
 * A plot with its caption, which gives the values under the pointer.
 * @param {Drill} drill
 * @param {string} title
 * @param {Trace[]} traces
 * @param {(value: number) => string} format
 */
export function chart(drill, title, traces, format, ending = "") {
  const { samples, step_ms: step } = drill.series;
  const cursor = svg("path", { class: "cursor" });
  const frame = svg("svg", { tabindex: 0, role: "img" });
  /** @param {number} width */
  const draw = (width) => {
    const drawn = plotOf(drill, traces, format, ending, width);
    frame.setAttribute("viewBox", `0 0 ${width} ${box.height}`);
    frame.ariaLabel = `${title} over time; the peak is ${format(drawn.peak)}`;
    frame.replaceChildren(drawn.element, cursor);
    return drawn;
  };
  let plot = draw(560);

  const readings = traces.map(() => h("b"));
  const when = h("span", { class: "when" });
  let at = 0;
  /** @param {number} i a sample, or NaN for none */
  function read(i) {
    at = Math.max(0, Math.min(samples.length - 1, i));
    const sample = samples[at];
    cursor.setAttribute("d", sample ? `M${plot.x((at + 0.5) * step)} ${box.top}V${box.height - box.bottom}` : "");
    when.textContent = sample ? `at ${span(at * step)}` : "";
    traces.forEach((trace, t) => (readings[t].textContent = sample ? format(trace.value(sample)) : ""));
  }
  frame.onpointermove = frame.onpointerdown = (e) =>
    read(Math.floor((e.clientX - frame.getBoundingClientRect().left - box.left) / (plot.x(step) - box.left)));
  // A finger leaves as soon as it has tapped.
  frame.onpointerleave = (e) => e.pointerType === "mouse" && read(NaN);
  frame.onblur = () => read(NaN);
  frame.onkeydown = (e) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[e.key];
    if (move) read((at || 0) + move * (e.shiftKey ? 10 : 1));
  };
  const key = traces.map((trace, t) =>
    h("span", {}, svg("svg", { width: 16, height: 8 }, svg("path", { class: `trace ${trace.style}`, d: "M0 4H16" })), trace.name, readings[t]));
  const figure = h("figure", { class: "chart" }, h("figcaption", {}, h("strong", {}, title), when, h("span", { class: "keys" }, key)), frame);
  new ResizeObserver(() => figure.clientWidth > 0 && (plot = draw(figure.clientWidth))).observe(figure);
  return figure;
}
