/** @import { View } from "./types.js" */
import { count, groupBy, h, section } from "./dom.js";

/**
 * Counts what the result does not vouch for.
 * @param {View} view
 */
export function untestedCounts(view) {
  const { idle, silent } = untestedOf(view);
  return [
    idle.length > 0 && `${count(idle.length, "invariant")} not exercised`,
    silent.length > 0 && `${count(silent.length, "safeguard")} never fired`,
    view.skipped.length > 0 && `${count(view.skipped.length, view.verb === "drill" ? "drill" : "scenario")} skipped`,
    view.gave_up.length > 0 && `gave up after one passing fault in ${count(view.gave_up.length, "call")}`,
  ].filter(Boolean).join(" · ");
}

/** @param {View} view */
function untestedOf(view) {
  return { idle: view.invariants.filter((i) => i.exercised === 0), silent: view.mechanisms.filter((m) => m.runs === 0) };
}

/** @param {View} view */
export function untested(view) {
  const { idle, silent } = untestedOf(view);
  const skips = [...groupBy(view.skipped, (skipped) => skipped.reason)].sort(([, a], [, b]) => b.length - a.length);
  /** @type {(names: string[]) => HTMLElement[]} */
  const chips = (names) => (names.length > 0 ? [h("ul", { class: "chips" }, names.map((name) => h("li", {}, name)))] : []);
  const parts = {
    "not exercised": chips(idle.map((i) => i.name)),
    "never fired": chips(silent.map((m) => m.name)),
    skipped: skips.map(([reason, group]) => h("details", {}, h("summary", {}, `${group.length} × ${reason}`),
      h("ul", {}, group.map((skipped) => h("li", {}, h("code", {}, skipped.scenario), " ", skipped.title))))),
    "gave up after": view.gave_up.map((g) => h("p", {}, h("code", {}, g.call), `: ${g.faults.join(", ")}`)),
  };
  return section("untested", "Not shown", "What the verdict does not vouch for.",
    h("dl", { class: "remarks" }, Object.entries(parts).flatMap(([name, items]) => (items.length > 0 ? [h("dt", {}, name), h("dd", {}, items)] : []))));
}
