// An entity's facts, drawn as a web around it.

import { h, svg } from "./dom.js";
import { called, holds, toEntity } from "./fact.js";
import { brief, spaced, stated, windowOf } from "./format.js";

const MOST_ON_A_SIDE = 8;
const [WIDTH, ROW, NODE] = [860, 42, 172];

/** @param {string} name @param {number} x @param {number} y */
function node(name, x, y) {
  return [
    svg("rect", { x: x - NODE / 2, y: y - 15, width: NODE, height: 30, rx: 15 }),
    // A path is known by its end.
    svg("text", { x, y }, /^\S*\/\S*$/.test(name) && name.length > 19 ? `…${name.slice(-18)}` : brief(name, 19)),
  ];
}

/**
 * What leads to the entity stands on the left, and what it leads to on the right.
 * @param {string} entity @param {Answers["facts"]} answer @param {number} time
 */
export function web(entity, { facts, titles }, time) {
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
        { href: toEntity(other), class: holds(fact, time) ? null : "past" },
        svg("title", {}, `${stated(fact)}, ${windowOf(fact)}`),
        svg("path", { d: line }),
        svg("text", { class: "predicate", x: (bend + far) / 2 - 4, y: y - 11 }, brief(spaced(fact.predicate), 17)),
        node(called(other, titles), x, y),
      );
    }),
  );
  const centre = svg("g", { class: "centre" }, node(called(entity, titles), middle, height / 2));
  const rest = facts.filter((fact) => holds(fact, time) && !sides.flat().includes(fact)).length;
  const picture = svg(
    "svg",
    { class: "web", viewBox: `0 -6 ${WIDTH} ${height + 12}`, role: "group", "aria-label": `Around ${entity}` },
    spokes,
    centre,
  );
  return [picture, rest > 0 && h("div", { class: "soft" }, `And ${rest} more, listed below.`)];
}
