// Facts as bars along time, each with its evidence and what can be said of it.

import { confirmFact, correctFact, endFact, retractFact } from "./actions/verdicts.js";
import { h } from "./dom.js";
import { evidence } from "./drawer.js";
import { brief, count, DAY, day, instant, now, spaced, stated, windowOf } from "./format.js";
import { button, fold, tag } from "./parts.js";
import { to } from "./visit.js";

/** What was stated a moment ago holds, though this clock may lag. */
export const present = () => now() + 2000;

/** Windows are half-open. @param {Fact} fact @param {number} time */
export function holds({ valid_from: from, valid_to: end }, time) {
  return (!from || instant(from) <= time) && (!end || time < instant(end));
}

/** From a little before the first of some facts to the present. @param {Answers["facts"]} facts @returns {[number, number]} */
export function spanOf(facts) {
  const last = Math.max(Math.ceil(present() / 60_000) * 60_000, facts.last ? instant(facts.last) : 0);
  const first = Math.min(facts.first ? instant(facts.first) : last - DAY, last - 60_000);
  return [Math.floor(first - (last - first) / 20), last];
}

/** @param {Fact} fact */
function verdicts(fact) {
  return h(
    "span",
    { class: "actions" },
    fact.derived && button("Confirm", () => confirmFact(fact), "quiet"),
    button("Correct", () => correctFact(fact), "quiet"),
    button("Retract", () => retractFact(fact), "quiet"),
    holds(fact, present()) && button("End", () => endFact(fact), "quiet"),
  );
}

/**
 * @param {string} title @param {Fact[]} facts
 * @param {{ span: [number, number], time: number, words: (fact: Fact) => Child }} chart
 */
export function bars(title, facts, { span: [first, last], time, words }) {
  /** @param {number} at */
  const percent = (at) => Math.min(100, Math.max(0, (100 * (at - first)) / (last - first)));
  // A fact's own id changes when it is confirmed, and its row must keep the focus and its fold.
  const alike = Map.groupBy(facts, (fact) => `${stated(fact)} ${fact.valid_from}`);
  const rows = facts.map((fact) => {
    const key = `${stated(fact)} ${fact.valid_from}`;
    const from = fact.valid_from ? percent(instant(fact.valid_from)) : 0;
    const end = fact.valid_to ? percent(instant(fact.valid_to)) : 100;
    const id = `fact-${encodeURIComponent(key)}-${alike.get(key)?.indexOf(fact)}`;
    return h(
      "div",
      { id, class: "span", "data-holds": String(holds(fact, time)) },
      h("div", { class: "fact" }, words(fact), fact.version && h("span", { class: "soft" }, ` ${fact.version}`)),
      h("div", { class: "track" }, h("div", { class: "bar", style: { left: `${from}%`, width: `${end - from}%` } })),
      h(
        "div",
        { class: "row meta" },
        windowOf(fact),
        fact.replaced_by && `, then ${fact.replaced_by}`,
        fact.derived && tag("derived"),
        verdicts(fact),
      ),
      fact.evidence.length > 0 &&
        fold(`evidence-${id}`, `Evidence: ${count(fact.evidence.length, "drawer")}`, () =>
          fact.evidence.map((id) => evidence(id, fact.quotes.find((quote) => quote.drawer === id)?.text)),
        ),
    );
  });
  const axis = [first, (first + last) / 2, last].map((at) => h("span", {}, day(at)));
  return h(
    "section",
    { id: `bars-${title.replace(/\s/g, "-")}`, class: "card", style: { "--at": `${percent(time)}%` } },
    h("div", { class: "span axis" }, h("h2", {}, title), h("div", { class: "row soft" }, axis)),
    rows,
  );
}

/** A masked secret has no page. @param {string} entity */
export const toEntity = (entity) => (entity.includes("****") ? null : to("facts", { entity }));

/** A conversation goes by its title. @param {string} entity @param {Titles} titles */
export const called = (entity, titles) => (Object.hasOwn(titles, entity) ? `“${brief(titles[entity], 60)}”` : entity);

/** A fact in words, with links to all but one entity. @param {Fact} fact @param {string} entity @param {Titles} titles */
export function sentence({ subject, predicate, object }, entity, titles) {
  /** @param {string} name */
  const named = (name) =>
    name === entity ? called(name, titles) : h("a", { href: toEntity(name) }, called(name, titles));
  return [named(subject), ` ${spaced(predicate)} `, named(object)];
}
