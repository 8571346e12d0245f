// The map: wings as buildings, their rooms as a floor plan, and the tunnels between them.

import { get } from "../api.js";
import { byId, h, svg } from "../dom.js";
import { floor } from "../floor.js";
import { count, HALLS } from "../format.js";
import { empty, finder, head, paged, pager, startOf, widePage } from "../parts.js";
import { dig } from "../tunnels.js";
import { to } from "../visit.js";

const WINGS_AT_A_TIME = 36;
const MATCHES_AT_A_TIME = 24;
/** Up to so many are all seen at a glance. */
const FEW_ROOMS = 6;

/** @param {Wing} wing @param {number} largest @param {number} scale @param {(room: Room) => boolean} isSought */
function building(wing, largest, scale, isSought) {
  const size = Math.max((wing.drawers / largest) ** 0.3, Math.min(1, wing.rooms.length / 12));
  const [width, height] = [Math.round((130 + 170 * size) * scale), Math.round((50 + 150 * size) * scale)];
  const roof = h(
    "a",
    { class: "roof", href: to("place", { wing: wing.name }), title: wing.name },
    h("b", { class: "clip" }, wing.name),
    h("small", {}, count(wing.drawers, "drawer")),
  );
  return h(
    "div",
    { id: `wing-${wing.id}`, class: "building", style: { "--width": `${width}px` }, "data-wing": wing.name },
    roof,
    floor(wing, width, height, isSought),
  );
}

function legend() {
  return h(
    "div",
    { class: "row soft legend" },
    HALLS.map((hall) => h("span", { "data-hall": hall }, hall)),
    h("span", {}, "no hall"),
    h("span", { class: "way" }, "tunnel"),
    h("span", { class: "way named" }, "same name"),
  );
}

/** @param {Record<string, string>} params @returns {Promise<View>} */
export async function map({ find = "" }) {
  const atlas = await get("map");
  const rooms = atlas.wings.flatMap((wing) => wing.rooms.map((room) => ({ ...room, wing: wing.name })));
  const drawers = rooms.reduce((sum, room) => sum + room.drawers, 0);
  const lead = [count(atlas.wings.length, "wing"), count(rooms.length, "room"), count(drawers, "drawer")].join(" · ");
  const top = head(
    "The palace",
    lead,
    (rooms.length > FEW_ROOMS || find) && finder("Find a wing or room", "from", "matches"),
  );
  if (!rooms.length) {
    const advice =
      "Run `loci setup` to save your agents' conversations from now on, or `loci mine PATH` to file some that you have. They appear here as they arrive.";
    return widePage("Map", top, empty("Nothing is filed yet", advice));
  }

  const wanted = find.trim().toLowerCase();
  /** @param {{ name: string }} place */
  const isSought = ({ name }) => wanted !== "" && name.toLowerCase().includes(wanted);
  const matching = atlas.wings
    .filter((wing) => !wanted || [wing, ...wing.rooms].some(isSought))
    .sort((a, b) => Date.parse(b.rooms[0].last_said_at) - Date.parse(a.rooms[0].last_said_at));
  if (!matching.length)
    return widePage(
      "Map",
      top,
      empty("No wing or room has that name", "Try a part of it, or search for what was said there."),
    );

  const from = startOf();
  const shown = matching.slice(from, from + WINGS_AT_A_TIME);
  const largest = Math.max(...shown.map((wing) => wing.drawers));
  const scale = shown.length === 1 ? 2 : shown.length <= 3 ? 1.3 : shown.length <= 12 ? 1 : 0.8;
  /** @param {Event} event */
  const point = ({ target }) => dig(byId("town"), atlas, target instanceof Element ? target.closest(".room") : null);
  const town = h(
    "div",
    { id: "town", class: "town", onpointerover: point, onfocusin: point },
    ["ways", "ways above"].map((kind) => svg("svg", { class: kind, "aria-hidden": "true" })),
    shown.map((wing) => building(wing, largest, scale, isSought)),
  );
  // A building may have no room for all of its own.
  const matches = paged(rooms.filter(isSought), MATCHES_AT_A_TIME, "matches", ({ wing, name }) =>
    h("a", { class: "tag keen clip", href: to("place", { wing, room: name }) }, `${wing} / ${name}`),
  );
  const body = h("div", { class: "stack" }, wanted && h("div", { class: "row matches" }, matches), legend(), town);
  const view = widePage("Map", top, body, pager({ from, total: matching.length }, WINGS_AT_A_TIME));
  return { ...view, drawn: () => dig(byId("town"), atlas, null) };
}
