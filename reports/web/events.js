/** @import { Part, Row } from "./types.js" */
import { classes, h, span } from "./dom.js";
import { isCited } from "./timeline.js";

/**
 * @param {Row} row
 * @param {Set<number>} cited
 */
export function eventLine(row, cited) {
  const [first] = row.ticks;
  const evidence = isCited(row, cited);
  const isCall = row.kind === "call";
  return h("tr", { class: classes(row.kind, evidence && "cited", row.failed && "failed"), tabindex: -1, "aria-selected": "false" },
    h("td", { class: "figure" }, evidence && h("span", { class: "pointer", role: "img", "aria-label": "shows the violation" }, "▸"), String(first.n)),
    h("td", { class: "figure" }, `${first.at.toFixed(2)}s`),
    h("td", { colspan: !isCall && 3 }, h("div", { class: "text" }, row.text),
      isCall && row.ticks.map((tick) => tick.fault && h("div", { class: "fault" }, `◆ ${tick.fault}`))),
    isCall && h("td", { class: classes(row.ticks.some((tick) => tick.effect) && "effect") }, row.happened),
    isCall && h("td", { class: classes("told", row.said && !row.failed && "text") }, row.told, row.said && h("span", {}, `  ${row.said}`)));
}

/**
 * @param {Row} row
 * @param {string[]} texts
 * @param {(key: string) => void} follow
 */
export function eventDetail(row, texts, follow) {
  const { key, ticks } = row;
  const took = ticks.length > 1 && `took ${span(Math.round(1000 * (ticks[ticks.length - 1].at - ticks[0].at)))}`;
  const button = h("button", { type: "button", title: "Follow this key" }, h("code", {}, key));
  button.onclick = () => key && follow(key);
  const isCall = row.kind === "call";
  /** @param {Part} part */
  const body = (part) => bodyPart(part, texts[part.text]);
  return h("div", {},
    h("h2", {}, isCall ? row.lane : row.text),
    h("p", { class: "context" }, [ticks.map((tick) => `#${tick.n}`).join(" "), row.task && `task ${row.task}`, took].filter(Boolean).join(" · ")),
    key && h("p", { class: "key" }, "Key ", button),
    isCall && h("dl", { class: classes("versus", row.failed && "failed") },
      h("div", {}, h("dt", {}, "What happened"), h("dd", {}, row.happened)),
      h("div", {}, h("dt", {}, "The agent was told"), h("dd", {}, row.told))),
    isCall && row.sent && h("h3", {}, "Request"), (row.sent ?? []).map(body),
    isCall && row.got && h("h3", {}, "Reply"), (row.got ?? []).map(body));
}

/**
 * @param {Part} part
 * @param {string} text
 */
function bodyPart(part, text) {
  // Odd pieces are the names of fields, headers and speakers.
  const pieces = text.split(/^( *"(?:[^"\\\n]|\\.)*":|[\w-]+:)(?= )/m);
  return h("details", { open: !part.folded && "" }, h("summary", {}, part.title),
    h("pre", {}, pieces.map((piece, i) => (i % 2 ? h("span", { class: "field" }, piece) : piece))));
}
