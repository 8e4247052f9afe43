/** @import { View } from "./types.js" */
import { h } from "./dom.js";
import { overview } from "./overview.js";
import { runPage } from "./run.js";

/** Draws the report. The address is #section, or #run/ID/EVENT. */
export function start() {
  /** @type {View} */
  const view = JSON.parse(document.getElementById("data")?.textContent ?? "");
  const home = overview(view);
  const detail = h("main", { hidden: "" });
  const links = [...home.querySelectorAll("section")].map((s) => h("a", { href: `#${s.id}` }, s.dataset.title));
  const job = h("span", { class: "job" }, h("a", { href: "#top" }, "mishap"), ` ${view.verb} `, h("code", {}, view.target));
  document.getElementById("plain")?.replaceWith(h("nav", {}, h("div", {}, job, links)), home, detail);

  /** @type {ReturnType<typeof runPage> | undefined} */
  let run;
  /** @type {{ top: number, focus: Element | null }} */
  let left = { top: 0, focus: null };

  function route() {
    const [name, id, event] = location.hash.slice(1).split("/");
    const card = name === "run" ? view.cards.find((c) => c.id === id && c.rows.length > 0) : undefined;
    if (!card) {
      if (run) goHome(name);
      return;
    }
    if (!run) left = { top: scrollY, focus: document.activeElement };
    if (run?.card !== card) {
      run = runPage(card);
      detail.replaceChildren(run.element);
      [home.hidden, detail.hidden] = [true, false];
      scrollTo(0, 0);
    }
    run.open(Number(event));
  }

  /** @param {string} name */
  function goHome(name) {
    run = undefined;
    detail.replaceChildren();
    [home.hidden, detail.hidden] = [false, true];
    const target = document.getElementById(name);
    if (target) return target.scrollIntoView();
    scrollTo(0, left.top);
    if (left.focus instanceof HTMLElement) left.focus.focus({ preventScroll: true });
  }

  addEventListener("hashchange", route);
  addEventListener("keydown", (e) => run?.key(e));
  addEventListener("beforeprint", () => home.querySelectorAll("details").forEach((d) => (d.open = true)));
  route();
}
