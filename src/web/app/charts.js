// An entity's facts, drawn as a web around it and as bars along time.

import { endFact } from "./dialogs.js";
import { button, h, svg, to } from "./dom.js";
import { bareDay, brief, now, spaced, stated, windowOf } from "./format.js";

const MOST_ON_A_SIDE = 8;
const [WIDTH, ROW, NODE] = [860, 42, 172];

/** Windows are half-open. @param {Fact} fact @param {number} time */
export function holds({ valid_from: from, valid_to: end }, time) {
  return (!from || Date.parse(from) <= time) && (!end || time < Date.parse(end));
}

/** @param {string} name @param {number} x @param {number} y */
function node(name, x, y) {
  return [
    svg("rect", { x: x - NODE / 2, y: y - 15, width: NODE, height: 30, rx: 15 }),
    svg("text", { x, y }, brief(name, 21)),
  ];
}

/**
 * What leads to the entity stands on the left, and what it leads to on the right.
 * @param {string} entity @param {Fact[]} facts @param {number} time
 */
export function web(entity, facts, time) {
  const sides = [false, true].map((isOutgoing) => {
    const side = facts.filter((fact) => (fact.subject === entity) === isOutgoing);
    // Each keeps its place as time passes, unless there is no room for those that do not hold.
    return side.length > MOST_ON_A_SIDE ? side.filter((fact) => holds(fact, time)).slice(-MOST_ON_A_SIDE) : side;
  });
  const height = ROW * Math.max(2, ...sides.map((side) => side.length));
  const [left, right] = sides.map((side) => side.length > 0);
  const middle = WIDTH / 2 + (Number(left) - Number(right)) * 170;
  const spokes = sides.flatMap((side, isOutgoing) =>
    side.map((fact, at) => {
      const [sign, other] = isOutgoing ? [1, fact.object] : [-1, fact.subject];
      const [x, y] = [middle + sign * 342, height / 2 + (at - (side.length - 1) / 2) * ROW];
      const [near, bend, far] = [middle + (sign * NODE) / 2, middle + sign * 150, x - (sign * NODE) / 2];
      const [tip, level] = isOutgoing ? [far, y] : [near, height / 2];
      const line = `M${near} ${height / 2}C${bend} ${height / 2} ${near} ${y} ${bend} ${y}H${far}M${tip - 7} ${level - 4}l7 4l-7 4`;
      return svg(
        "a",
        { href: to("facts", { entity: other }), class: holds(fact, time) ? null : "past" },
        svg("title", {}, `${stated(fact)}, ${windowOf(fact)}`),
        svg("path", { d: line }),
        svg("text", { class: "predicate", x: (bend + far) / 2 - 4, y: y - 11 }, brief(spaced(fact.predicate), 17)),
        node(other, x, y),
      );
    }),
  );
  const centre = svg("g", { class: "centre" }, node(entity, middle, height / 2));
  const rest = facts.filter((fact) => holds(fact, time) && !sides.flat().includes(fact)).length;
  const picture = svg(
    "svg",
    { class: "web", viewBox: `0 -6 ${WIDTH} ${height + 12}`, role: "group", "aria-label": `Around ${entity}` },
    spokes,
    centre,
  );
  return [picture, rest > 0 && h("div", { class: "soft" }, `And ${rest} more, listed below.`)];
}

/**
 * A row for each fact, with its evidence.
 * @param {string} entity @param {Fact[]} facts @param {number} time @param {[number, number]} range
 */
export function validity(entity, facts, time, [first, last]) {
  /** @param {number} at */
  const percent = (at) => Math.min(100, Math.max(0, (100 * (at - first)) / (last - first)));
  /** @param {string} name */
  const named = (name) => (name === entity ? name : h("a", { href: to("facts", { entity: name }) }, name));
  const rows = facts.map((fact) => {
    const [from, end] = [
      percent(fact.valid_from ? Date.parse(fact.valid_from) : first),
      percent(fact.valid_to ? Date.parse(fact.valid_to) : last),
    ];
    const evidence = fact.evidence.map((id, at) => {
      const title = fact.quotes.find((quote) => quote.drawer === id)?.text;
      return h(
        "a",
        { class: "tag", "data-hall": "facts", href: to("drawer", { id }), title },
        at ? `${at + 1}` : "evidence",
      );
    });
    const about = h(
      "div",
      { class: "row meta" },
      fact.version,
      fact.derived && h("span", { class: "tag" }, "derived"),
      windowOf(fact),
      evidence,
      holds(fact, now()) && button("End", () => endFact(fact), "quiet"),
    );
    return h(
      "div",
      { id: `fact ${stated(fact)} ${fact.valid_from}`, class: "span", "data-holds": String(holds(fact, time)) },
      h(
        "div",
        {},
        h("div", { class: "fact" }, named(fact.subject), ` ${spaced(fact.predicate)} `, named(fact.object)),
        about,
      ),
      h("div", { class: "track" }, h("div", { class: "bar", style: { left: `${from}%`, width: `${end - from}%` } })),
    );
  });
  const axis = h(
    "div",
    { class: "row soft" },
    [first, (first + last) / 2, last].map((at) => h("span", {}, bareDay(at))),
  );
  return h(
    "div",
    { style: { "--at": `${percent(time)}%` } },
    h("div", { class: "span axis" }, h("h2", {}, "What held when"), axis),
    rows,
  );
}
