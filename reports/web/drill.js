/** @import { Drill, Figures } from "./types.js" */
import { accountLine } from "./card.js";
import { chart } from "./chart.js";
import { badge, count, h, number, section, span, table } from "./dom.js";

/** @param {Drill[]} all */
export function drills(all) {
  return section("drills", "Drills", "The shaded phases are the faults. The dashed green line marks convergence.", all.map(drillPanel));
}

/** @param {Drill} drill */
function drillPanel(drill) {
  const perSecond = 1000 / drill.series.step_ms;
  const figures = drill.figures.map((figure) => {
    const change = drill.changes.find((c) => c.drill === drill.name && c.figure === figure.name);
    return h("div", {}, h("dt", {}, figure.name), h("dd", {}, figure.value, change && h("small", {}, `was ${change.before}`)));
  });
  const status = drill.accounts.at(0)?.status;
  return h("article", { class: `panel drill ${status ?? ""}` },
    h("h3", {}, status && [badge(status), h("b", {}, status)], h("code", {}, drill.name), " ", drill.title,
      drill.scale !== undefined && h("small", {}, `scaled by ${drill.scale}`),
      h("span", { class: "context" }, `${count(drill.total.tasks, "task")} in ${span(drill.duration_ms)}`)),
    h("div", {}, h("p", { class: "course" }, drill.course), drill.accounts.filter((account) => account.card).map(accountLine)),
    h("dl", { class: "figures" }, figures),
    h("div", { class: "pair" },
      chart(drill, "Backlog", [
        { name: "open tasks", style: "main", value: (s) => s.backlog },
        { name: "dangling effects", style: "bad", value: (s) => s.dangling },
      ], number, drill.total.unfinished > 0 ? `${count(drill.total.unfinished, "task")} still open` : ""),
      chart(drill, "Calls a second", [
        { name: "all", style: "main", value: (s) => s.calls * perSecond },
        { name: "retries", style: "other", value: (s) => s.retries * perSecond },
        { name: "failed", style: "bad", value: (s) => s.failed_calls * perSecond },
      ], number),
      chart(drill, "Tasks a second", [
        { name: "succeeded", style: "main", value: (s) => s.succeeded * perSecond },
        { name: "arrived", style: "other", value: (s) => s.arrived * perSecond },
        { name: "failed", style: "bad", value: (s) => s.failed * perSecond },
      ], number),
      chart(drill, "Latency", [{ name: "slowest task to end", style: "main", value: (s) => s.slowest_ms }], span)),
    h("details", {}, h("summary", {}, "By tenant and tool"),
      drill.tenants.length > 0 && breakdown("Tenant", drill.tenants, { ...convergeColumn, ...taskColumns, ...callColumns }),
      breakdown("Tool", drill.tools, { ...convergeColumn, ...callColumns })));
}

/** @typedef {Record<string, (figures: Figures) => string>} Columns */

/** @type {Columns} */
const convergeColumn = {
  "Time to converge": ({ convergence: c }) => (!c ? "–" : c.converged ? span(c.ms) : "never"),
};

/** @type {Columns} */
const taskColumns = {
  "Tasks succeeded": (f) => `${number(f.succeeded)} of ${number(f.tasks)}`,
  "Still open": (f) => number(f.unfinished),
  "Out of budget": (f) => number(f.budget_exhausted),
};

/** @type {Columns} */
const callColumns = {
  Calls: (f) => number(f.calls),
  "Failed calls": (f) => number(f.failed_calls),
  Amplification: (f) => `${f.retry_amplification.toFixed(2)}×`,
  Openings: (f) => number(f.breaker_openings),
  Undone: (f) => (f.compensations ? `${number(f.compensated)} of ${number(f.compensations)}` : "–"),
  Dangling: (f) => number(f.dangling_effects),
  "No progress": (f) => (f.steps ? `${number((100 * f.no_progress) / f.steps)}%` : "–"),
  Conflicts: (f) => number(f.key_conflicts),
  p50: (f) => span(f.latency.p50_ms),
  p99: (f) => span(f.latency.p99_ms),
};

/**
 * @param {string} by
 * @param {Figures[]} groups
 * @param {Columns} columns
 */
function breakdown(by, groups, columns) {
  const rows = groups.map((group) =>
    h("tr", {}, h("th", { scope: "row" }, h("code", {}, group.name)), Object.values(columns).map((cell) => h("td", {}, cell(group)))));
  return h("div", { class: "scroll" }, table("breakdown", [by, ...Object.keys(columns)], rows));
}
