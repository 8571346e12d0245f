// The tunnels on the map. They are drawn once the buildings have their places.

import { fill, svg } from "./dom.js";
import { keyOf } from "./floor.js";

const MOST_TUNNELS = 120;

/**
 * Draws the tunnels whose buildings are shown. Rooms of one name are joined in a chain.
 * @param {HTMLElement} town @param {Atlas} atlas @param {Element | null} room The one that is pointed at.
 */
export function dig(town, atlas, room) {
  const [below, above] = town.querySelectorAll(".ways");
  /** @param {string} name @returns {Map<string | null, Element>} */
  const by = (name) =>
    new Map([...town.querySelectorAll(`[${name}]`)].map((element) => [element.getAttribute(name), element]));
  const [rooms, buildings] = [by("data-place"), by("data-wing")];
  /** @param {Place} place */
  const endAt = (place) => rooms.get(keyOf(place)) ?? buildings.get(place.wing) ?? [];
  const ways = [
    ...atlas.tunnels.map(({ from, to }) => ({ ends: [from, to].flatMap(endAt), kind: "dug" })),
    ...atlas.namesakes.map((places) => ({ ends: places.flatMap(endAt), kind: "named" })),
  ].filter(({ ends }) => ends.length > 1);

  /** @param {{ ends: Element[], kind: string }[]} ways */
  const trace = (ways) => {
    const origin = town.getBoundingClientRect();
    /** @param {Element} end */
    const spot = (end) => {
      const [box, house] = [end, end.closest(".building") ?? end].map((it) => it.getBoundingClientRect());
      return {
        x: box.right - origin.left - Math.min(16, box.width / 2),
        y: box.bottom - origin.top - Math.min(16, box.height / 2),
        ground: house.bottom - origin.top,
      };
    };
    const legs = ways.flatMap(({ ends, kind }) => ends.slice(1).map((end, at) => ({ ends: [ends[at], end], kind })));
    return legs.slice(0, MOST_TUNNELS).map(({ ends, kind }, at) => {
      const [a, b] = ends.map(spot);
      const depth = 44 + 9 * (at % 3);
      const d = `M${a.x} ${a.y}C${a.x} ${a.ground + depth + (a.ground - a.y) / 3} ${b.x} ${b.ground + depth + (b.ground - b.y) / 3} ${b.x} ${b.y}`;
      return {
        path: svg("path", { class: kind, d }),
        mouths: [a, b].map(({ x, y }) => svg("circle", { cx: x, cy: y, r: 4 })),
      };
    });
  };
  const [all, own] = [trace(ways), trace(ways.filter(({ ends }) => room && ends.includes(room)))];
  const isDense = all.length > 12;
  below.classList.toggle("dense", isDense);
  fill(below, isDense && all.map(({ path }) => path));
  fill(
    above,
    (own.length || isDense ? own : all).map(({ path }) => path),
    [...all, ...own].map(({ mouths }) => mouths),
  );
}
