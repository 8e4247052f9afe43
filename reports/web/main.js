/** @import { View } from "./types.js" */
import { h } from "./dom.js";
import { overview } from "./overview.js";
import { missingRun, runPage } from "./run.js";

/** @typedef {{ top: number, focus: Element | null }} Place */

/** Draws the report. The address is #section, #run/ID/EVENT or #back. */
export function start() {
  /** @type {View} */
  const view = JSON.parse(document.getElementById("data")?.textContent ?? "");
  const runs = new Map([...view.cards, ...view.other_runs].map((card) => [card.id, card]));
  const home = overview(view);
  const detail = h("main", { hidden: "" });
  const links = [...home.querySelectorAll("section")].map((s) => h("a", { href: `#${s.id}` }, s.dataset.title));
  const job = h("span", { class: "job" }, h("a", { href: "#top" }, "mishap"), ` ${view.verb} `, h("code", { title: view.target }, view.target));
  document.getElementById("plain")?.replaceWith(h("nav", {}, h("div", {}, job, h("span", { class: "links" }, links))), home, detail);

  /** @type {ReturnType<typeof runPage> | undefined} */
  let run;
  /** @type {Place | undefined} where the reader last left the overview for a run */
  let left;
  /** @type {Element | null} */
  let focus = null;
  home.addEventListener("focusin", () => (focus = document.activeElement));

  function route() {
    const [name, id, event] = location.hash.slice(1).split("/");
    // The browser would scroll to a run's place while the overview is still up.
    history.scrollRestoration = name === "run" ? "manual" : "auto";
    if (name === "run") openRun(id, Number(event));
    else openOverview(name);
    history.replaceState("visited", "");
  }

  /**
   * @param {string} id
   * @param {number} event
   */
  function openRun(id, event) {
    if (!home.hidden && focus) left = { top: scrollY, focus };
    const card = runs.get(id);
    if (!run || run.card !== card) {
      run = card?.rows.length ? runPage(card, view.texts) : undefined;
      detail.replaceChildren(run?.element ?? missingRun(card));
      [home.hidden, detail.hidden] = [true, false];
      scrollTo(0, 0);
    }
    run?.open(event);
  }

  /** @param {string} name */
  function openOverview(name) {
    const returning = home.hidden && (name === "back" || history.state === "visited");
    const section = document.getElementById(name);
    const jumps = home.hidden || history.state !== "visited";
    const card = run && document.getElementById(run.card.id);
    run = undefined;
    detail.replaceChildren();
    [home.hidden, detail.hidden] = [false, true];
    if (returning && left) {
      scrollTo(0, left.top);
      if (left.focus instanceof HTMLElement) left.focus.focus({ preventScroll: true });
    } else if (jumps) {
      reveal(section ?? card);
    }
  }

  addEventListener("hashchange", route);
  addEventListener("keydown", (e) => {
    if (e.key === "Escape" && home.hidden) location.hash = "back";
    else run?.key(e);
  });
  addEventListener("beforeprint", () => home.querySelectorAll("details").forEach((d) => (d.open = true)));
  route();
}

/** @param {HTMLElement | null | undefined} element */
function reveal(element) {
  if (element instanceof HTMLDetailsElement) element.open = true;
  element?.scrollIntoView();
}
