// Inside a room.

import { addNote } from "../actions/drawers.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { drawerCard, threadLine } from "../drawer.js";
import { count, day, HALLS } from "../format.js";
import { button, head, page, paged, pager, section, startOf } from "../parts.js";
import { to } from "../visit.js";

const PAGE = 30;
const MOST_LINKS = 24;
const MOST_THREADS = 6;

/** @param {Atlas} atlas @param {(place: Place) => boolean} isHere */
export function tunnels(atlas, isHere) {
  const ways = [
    ...atlas.tunnels.map(({ from, to, label }) => ({ places: [from, to], label })),
    ...atlas.namesakes.map((places) => ({ places, label: null })),
  ].flatMap(({ places, label }) =>
    places.some(isHere) ? places.filter((place) => !isHere(place)).map((place) => ({ ...place, label })) : [],
  );
  const links = paged(ways, MOST_LINKS, "tunnels", ({ wing, room, label }) =>
    h("a", { class: "tag keen clip", href: to("place", { wing, room }) }, `${wing} / ${room}`, label && `: ${label}`),
  );
  return ways.length > 0 && h("div", { class: "row soft" }, "Tunnels lead to", links);
}

/** @param {{ wing: string, room?: string }} filter */
export async function latestThreads(filter) {
  const { threads, total } = await get("threads", { ...filter, limit: MOST_THREADS });
  const all =
    total > threads.length && h("a", { class: "more", href: to("threads", filter) }, `All ${count(total, "thread")}`);
  return total > 0 && section("Threads", threads.map(threadLine), all);
}

/** @param {Atlas} atlas @param {Wing} wing @param {Room} room @param {Record<string, string>} params */
export async function room(atlas, wing, room, { hall }) {
  const here = { wing: wing.name, room: room.name };
  const voice = !hall && "user,assistant,note,diary,summary,document";
  const [threads, found] = await Promise.all([
    latestThreads(here),
    get("drawers", { ...here, hall, voice, from: startOf(), limit: PAGE }),
  ]);
  const lead = [
    h("a", { href: to("place", { wing: wing.name }) }, wing.name),
    ` · ${count(room.drawers, "drawer")} · last used ${day(room.last_said_at)}`,
  ];
  /** @param {string} label @param {Hall} [own] */
  const chip = (label, own) =>
    h(
      "a",
      { class: "tag", "data-hall": own, href: to("place", { ...here, hall: own }) },
      own === hall ? h("b", {}, `✓ ${label}`) : label,
    );
  const chips = [
    chip("all but tool traffic"),
    HALLS.map((own) => own in room.halls && chip(`${own} ${room.halls[own]}`, own)),
  ];
  return page(
    room.name,
    head(
      room.name,
      lead,
      h("a", { href: to("search", here) }, "Search here"),
      button("Add a note", () => addNote("note", here)),
    ),
    tunnels(atlas, (place) => place.wing === here.wing && place.room === here.room),
    threads,
    section(
      "Drawers",
      h("div", { class: "row" }, chips),
      found.drawers.map((drawer) => drawerCard(drawer, { withPlace: false })),
      pager(found, PAGE),
    ),
  );
}
