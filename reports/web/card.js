/** @import { Account, Card } from "./types.js" */
import { badge, classes, command, h } from "./dom.js";

/** @param {Card[]} list */
export function cards(list) {
  return h("div", { class: "cards" }, list.map((card, i) =>
    h("details", { class: classes("card", card.status, card.echo && "echo"), id: card.id, open: card.open && "" },
      h("summary", {}, badge(card.status), card.echo ? echoTitle(card) : cardTitle(card, Boolean(list[i + 1]?.echo)), h("span", { class: "context" }, card.context)),
      h("div", { class: "inside" },
        card.lines.length > 0 && evidence(card),
        card.rows.length === 0 && card.caveat && h("p", { class: "context" }, card.caveat),
        card.advice && h("p", { class: "advice" }, card.advice),
        h("div", { class: "actions" },
          card.rows.length > 0 && h("a", { class: "button", href: `#run/${card.id}` }, "Open the run"),
          card.command && command(card.command))))));
}

/**
 * @param {Card} card
 * @param {boolean} [withCause] to tell it from those that are like it
 */
export function cardTitle(card, withCause) {
  const tags = [withCause && card.cause, (card.status === "flaky" || card.status === "accepted") && card.status];
  return h("span", { class: "title" }, h("code", {}, card.name), " ", card.message, tags.map((tag) => tag && h("small", {}, tag)));
}

/** @param {Card} card */
function echoTitle(card) {
  return h("span", { class: "title" }, `${card.echo}: ${card.message}`, card.cause && h("small", {}, card.cause));
}

/** @param {Card} card */
function evidence(card) {
  return h("div", { class: "evidence" }, card.lines.map((line) =>
    h("a", { href: line.n > 0 && `#run/${card.id}/${line.n}`, class: classes(line.fault && "fault") },
      h("span", { class: "stamp" }, line.stamp), h("span", { class: classes(!line.note && "wide") }, line.text), line.note && h("b", {}, line.note))));
}

/**
 * What one run showed, with a link to that run or else to its finding.
 * @param {Account} account
 */
export function accountLine(account) {
  const text = account.card ? [account.name, account.message].filter(Boolean).join(": ") : "held";
  return h("p", { class: `account ${account.status}` },
    account.run ? h("a", { href: `#run/${account.run}` }, text) : text,
    h("span", { class: "context" }, account.context),
    account.card && h("a", { class: "context", href: `#${account.card}` }, account.name === "inconclusive" ? "See the doubt" : "See the finding"));
}
