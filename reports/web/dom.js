/** @import { Status } from "./types.js" */

/** @typedef {Node | string | false | undefined} Child */
/** @typedef {Record<string, string | number | false | undefined>} Attributes */

// Characters that would hide or reorder text are spelled out.
const acting = /(?![\n\t])[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

/** @param {string} text */
function visible(text) {
  return text.replaceAll("\r\n", "\n").replace(acting, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/**
 * The only way that data enters the page: as text nodes and attribute values.
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== undefined) element.setAttribute(name, visible(String(value)));
  }
  for (const child of children.flat()) {
    if (child) element.append(typeof child === "string" ? visible(child) : child);
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} [attributes]
 * @param {...(Child | Child[])} children
 * @returns {HTMLElementTagNameMap[T]}
 */
export function h(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} [attributes]
 * @param {...(Child | Child[])} children
 * @returns {SVGElement}
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {...(string | false | undefined)} names */
export function classes(...names) {
  return names.filter(Boolean).join(" ");
}

/** @type {Record<Status, string>} */
export const glyphs = { held: "✓", violated: "✗", inconclusive: "?", flaky: "≈", accepted: "~", "not-exercised": "–" };

/** @param {Status} status */
export function badge(status) {
  return h("span", { class: `badge ${status}`, role: "img", "aria-label": status }, glyphs[status]);
}

/** @param {number} n */
export function number(n) {
  return n.toLocaleString("en-US", { maximumFractionDigits: n < 10 ? 2 : n < 100 ? 1 : 0 });
}

/**
 * @param {number} n
 * @param {string} noun
 */
export function count(n, noun) {
  return `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
}

/** @param {number} ms */
export function span(ms) {
  if (ms === 0) return "0s";
  if (ms < 1000) return `${Number(ms.toPrecision(3))}ms`;
  if (ms < 60_000) return `${Number((ms / 1000).toPrecision(3))}s`;
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)}m${seconds % 60 ? `${seconds % 60}s` : ""}`;
}

/** @param {string} line */
export function command(line) {
  const code = h("code", {}, line);
  const copy = h("button", { type: "button" }, "Copy");
  copy.onclick = async () => {
    try {
      await navigator.clipboard.writeText(code.textContent ?? "");
      copy.textContent = "Copied";
    } catch {
      getSelection()?.selectAllChildren(code);
      copy.textContent = "Selected";
    }
  };
  copy.onblur = () => (copy.textContent = "Copy");
  return h("div", { class: "command" }, code, copy);
}

/**
 * @param {string} id
 * @param {string} title
 * @param {string} aside
 * @param {...(Child | Child[])} children
 */
export function section(id, title, aside, ...children) {
  return h("section", { id, "data-title": title }, h("header", {}, h("h2", {}, title), h("p", {}, aside)), ...children);
}

/**
 * @param {string} name its class
 * @param {string[]} headings
 * @param {HTMLElement[]} rows
 */
export function table(name, headings, rows) {
  const head = h("tr", {}, headings.map((text) => h("th", { scope: "col" }, text)));
  return h("table", { class: `list ${name}` }, h("thead", {}, head), h("tbody", {}, rows));
}

/** @param {[Node, string][]} entries */
export function legend(entries) {
  return h("ul", { class: "legend" }, entries.map(([sample, text]) => h("li", {}, sample, text)));
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}
