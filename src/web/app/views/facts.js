// The knowledge graph, an entity at a time, with a slider for the time asked about.

import { get } from "../api.js";
import { h } from "../dom.js";
import { bars, called, holds, present, sentence, spanOf } from "../fact.js";
import { count, DAY, day, minute } from "../format.js";
import { button, empty, entry, finder, head, notices, page, pager, startOf, widePage } from "../parts.js";
import { adjust, to, visit } from "../visit.js";
import { web } from "../web.js";

const MOST_ENTITIES = 60;
const MOST_FACTS = 120;
const STEPS = 1000;

/** @param {number} time @param {[number, number]} span @param {string} tally */
function slider(time, [first, last], tally) {
  /** @param {Event & { target: HTMLInputElement }} event */
  const choose = ({ type, target }) => {
    const time = Math.round(first + ((last - first) * target.valueAsNumber) / STEPS);
    adjust({ time: String(time), from: undefined }, { isPassing: type === "input" });
  };
  const label = last - first < 30 * DAY ? minute(time) : day(time);
  const input = h("input", {
    id: "time",
    type: "range",
    min: 0,
    max: STEPS,
    value: Math.round((STEPS * (time - first)) / (last - first)),
    "aria-label": "As of",
    "aria-valuetext": label,
    oninput: choose,
    onchange: choose,
  });
  const reset = button("Now", () => adjust({ time: undefined, from: undefined }));
  return h(
    "div",
    { class: "card row slider sticky" },
    h("output", {}, label),
    input,
    reset,
    h("span", { class: "soft" }, tally),
  );
}

/** @param {string} name @param {number | undefined} chosen Until the slider is moved, it follows the present. */
async function entity(name, chosen) {
  const all = await get("facts", { entity: name, limit: MOST_FACTS });
  if (!all.total)
    return [
      notices(all.warnings),
      empty("No facts about that", "They may have been retracted or forgotten. Choose an entity from the list."),
    ];
  const [time, span, own] = [chosen ?? present(), spanOf(all), all.entity ?? name];
  // A history too long to hold here is asked for at each time.
  const isLong = all.total > MOST_FACTS;
  const as_of = chosen === undefined ? "now" : new Date(chosen).toISOString();
  const shown = isLong ? await get("facts", { entity: name, as_of, from: startOf(), limit: MOST_FACTS }) : all;
  const holding = isLong ? shown.total : all.facts.filter((fact) => holds(fact, time)).length;
  return [
    slider(time, span, `${count(holding, "fact")} of ${all.total.toLocaleString("en")} held`),
    h("div", { class: "card scroll picture" }, web(own, shown, time)),
    bars("What held when", shown.facts, { span, time, words: (fact) => sentence(fact, own, shown.titles) }),
    pager(shown, MOST_FACTS),
  ];
}

/** @param {Record<string, string>} params */
export async function facts({ entity: wanted, find, time }) {
  const [first, found] = await Promise.all([
    get("entities", { limit: 1 }),
    get("entities", { q: find, from: startOf("entities"), limit: MOST_ENTITIES }),
  ]);
  const name = wanted ?? first.entities[0]?.name;
  if (!name) {
    const advice =
      "They follow from your agents' work, agents record more, and Tidy suggests some from what you have said.";
    return page("Facts", head("Facts", "What was true, and when."), empty("No facts yet", advice));
  }
  // The most mentioned may be another one after the next write.
  if (visit.view === "facts" && !visit.params.entity) adjust({ entity: name });
  const links = found.entities.map((it) =>
    entry(
      to("facts", { entity: it.name, find, entities: found.from || null }),
      called(it.name, found.titles),
      it.assertions.toLocaleString("en"),
      it.name === name,
    ),
  );
  const menu = h(
    "nav",
    { class: "menu", "aria-label": "Entities" },
    links.length ? links : h("span", { class: "soft" }, "No entity has that in its name."),
  );
  const thread = name.match(/^conversation ([0-9a-f]{10})$/)?.[1];
  const chosen = Number.isNaN(new Date(Number(time)).getTime()) ? undefined : Number(time);
  const title = thread ? called(name, (await get("entities", { q: name, limit: 1 })).titles) : name;
  return widePage(
    title,
    head(
      title,
      "What was true, and when. Move the slider to go back in time.",
      thread && h("a", { href: to("thread", { id: thread }) }, "Read the conversation"),
    ),
    h(
      "div",
      { class: "split" },
      h("div", { class: "stack" }, finder("Find an entity", "entities"), menu, pager(found, MOST_ENTITIES, "entities")),
      h("div", { class: "stack" }, await entity(name, chosen)),
    ),
  );
}
