// The knowledge graph, an entity at a time, with a slider for the time asked about.

import { get } from "../api.js";
import { holds, validity, web } from "../charts.js";
import { button, empty, fill, h, head, latest, notices, refill, to } from "../dom.js";
import { bareDay, count, DAY, minute, now } from "../format.js";

const MOST_ENTITIES = 60;
const MOST_FACTS = 120;
const STEPS = 1000;

/** @param {string} name @returns {Promise<{ node: Child, refresh: () => Promise<void> }>} */
async function entity(name) {
  let all = await get("facts", { entity: name, limit: MOST_FACTS });
  const [picture, chart] = [h("div", { class: "card scroll picture" }), h("div", { class: "card" })];
  const [label, tally] = [h("output"), h("span", { class: "soft" })];
  const slider = h("input", {
    type: "range",
    min: 0,
    max: STEPS,
    "aria-label": "As of",
    oninput: () => choose(first + ((last - first) * slider.valueAsNumber) / STEPS),
  });
  const controls = h(
    "div",
    { class: "card row slider" },
    label,
    slider,
    button("Now", () => choose(undefined)),
    tally,
  );
  const node = h("div", { class: "stack" });
  let [first, last] = [0, 0];
  /** Until the slider is moved, it follows the present. @type {number | undefined} */
  let chosen;

  /** @param {Fact[]} facts @param {number} holding */
  const draw = (facts, holding) => {
    const time = chosen ?? present();
    tally.textContent = `${count(holding, "fact")} of ${all.total.toLocaleString("en")} held${facts.length < holding ? `; the latest ${facts.length} are shown` : ""}`;
    fill(picture, web(all.entity ?? name, facts, time));
    refill(chart, validity(all.entity ?? name, facts, time, [first, last]));
  };
  // What was stated a moment ago holds, though this clock may lag.
  const present = () => now() + 2000;
  // A history too long to hold here is asked for at each time.
  const ask = latest(
    () => get("facts", { entity: name, as_of: new Date(chosen ?? present()).toISOString(), limit: MOST_FACTS }),
    ({ facts, total }) => draw(facts, total),
  );
  /** @param {number | undefined} time */
  function choose(time) {
    chosen = time;
    const at = time ?? present();
    slider.valueAsNumber = (STEPS * (at - first)) / (last - first);
    label.value = last - first < 30 * DAY ? minute(at) : bareDay(at);
    slider.ariaValueText = label.value;
    return all.total > all.facts.length ? ask() : draw(all.facts, all.facts.filter((fact) => holds(fact, at)).length);
  }
  const render = async () => {
    if (!all.total)
      return fill(node, notices(all.warnings), empty("No facts about that", "Choose an entity from the list."));
    last = Math.max(present(), Date.parse(all.last ?? "") || 0);
    first = Math.min(Date.parse(all.first ?? "") || last - DAY, last - 60_000);
    first -= (last - first) / 20;
    if (!controls.isConnected) fill(node, controls, picture, chart);
    await choose(chosen);
  };
  await render();
  const refresh = async () => {
    all = await get("facts", { entity: name, limit: MOST_FACTS });
    await render();
  };
  return { node, refresh };
}

/** @param {Record<string, string>} params @returns {Promise<View>} */
export async function facts(params) {
  const { entities } = await get("entities", { limit: MOST_ENTITIES });
  const name = params.entity ?? entities[0]?.name;
  if (!name) {
    const advice =
      "Agents record them over MCP, and Tidy suggests some from what you have said. To add one: `loci kg add api uses PostgreSQL`";
    return {
      title: "Facts",
      node: h("div", { class: "page" }, head("Facts", "What was true, and when."), empty("No facts yet", advice)),
    };
  }
  const menu = h("nav", { class: "menu", "aria-label": "Entities" });
  /** @param {Answers["entities"]} found */
  const list = ({ entities }) => {
    const links = entities.map((it) =>
      h(
        "a",
        { href: to("facts", { entity: it.name }), "aria-current": it.name === name && "true", title: it.name },
        h("span", { class: "clip" }, it.name),
        h("span", { class: "soft" }, it.assertions.toLocaleString("en")),
      ),
    );
    fill(menu, links.length ? links : h("span", { class: "soft" }, "No entity has that in its name."));
  };
  const find = latest(() => get("entities", { q: filter.value, limit: MOST_ENTITIES }), list);
  /** @type {HTMLInputElement} */
  const filter = h("input", {
    type: "search",
    placeholder: "Find an entity",
    "aria-label": "Find an entity",
    oninput: find,
  });
  list({ entities });
  const shown = await entity(name);
  const node = h(
    "div",
    { class: "page wide" },
    head(name, "What was true, and when. Move the slider to go back in time."),
    h("div", { class: "split" }, h("div", { class: "stack" }, filter, menu), shown.node),
  );
  return { title: name, node, refresh: () => Promise.all([shown.refresh(), menu.matches(":focus-within") || find()]) };
}
