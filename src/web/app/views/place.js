// Inside a wing or a room.

import { get } from "../api.js";
import { empty, h, head, pager, to } from "../dom.js";
import { drawerCard, threadLine } from "../drawer.js";
import { count, day, HALLS } from "../format.js";
import { floor } from "./map.js";

const PAGE = 30;
const MOST_LINKS = 24;

/** @param {string} title @param {Child[]} content */
const section = (title, ...content) => h("section", { class: "stack" }, h("h2", {}, title), content);

/** @param {Atlas} atlas @param {(place: Place) => boolean} isHere */
function tunnels(atlas, isHere) {
  const ways = [
    ...atlas.tunnels.map(({ from, to, label }) => ({ places: [from, to], label })),
    ...atlas.namesakes.map((places) => ({ places, label: null })),
  ].flatMap(({ places, label }) =>
    places.some(isHere) ? places.filter((place) => !isHere(place)).map((place) => ({ ...place, label })) : [],
  );
  const links = ways
    .slice(0, MOST_LINKS)
    .map(({ wing, room, label }) =>
      h("a", { class: "tag keen clip", href: to("place", { wing, room }) }, `${wing} / ${room}`, label && `: ${label}`),
    );
  return (
    ways.length > 0 &&
    h(
      "div",
      { class: "row soft" },
      "Tunnels lead to",
      links,
      ways.length > MOST_LINKS && `and ${ways.length - MOST_LINKS} more`,
    )
  );
}

/** @param {Record<string, string>} params @returns {Promise<View>} */
export async function place({ wing: name, room: roomName, hall, from }) {
  const atlas = await get("map");
  const wing = atlas.wings.find((wing) => wing.name === name);
  const room = wing?.rooms.find((room) => room.name === roomName);
  if (!wing || (roomName && !room)) {
    return {
      title: "Empty",
      node: h(
        "div",
        { class: "page" },
        empty("Nothing is filed here", "It may have been moved, renamed or forgotten. The map shows what there is."),
      ),
    };
  }
  const filter = { wing: name, room: roomName };
  const [threads, drawers, notes] = await Promise.all([
    get("threads", { ...filter, limit: 8 }),
    get("drawers", {
      ...filter,
      hall,
      from,
      limit: PAGE,
      pinned: !room,
      voice: room && !hall ? "user,assistant,note,diary,summary,document" : null,
    }),
    !room && get("drawers", { wing: name, voice: "note", limit: 8 }),
  ]);
  const latest = notes ? notes.drawers.filter((note) => !note.pinned && !note.is_expired) : [];
  const lead = room
    ? [
        h("a", { href: to("place", { wing: name }) }, name),
        ` · ${count(room.drawers, "drawer")} · last used ${day(room.last_said_at)}`,
      ]
    : `${count(wing.rooms.length, "room")} · ${count(wing.drawers, "drawer")}`;
  /** @param {string} label @param {Hall} [own] */
  const chip = (label, own) =>
    h(
      "a",
      { class: "tag", "data-hall": own, href: to("place", { ...filter, hall: own }) },
      own === hall ? h("b", {}, `✓ ${label}`) : label,
    );
  const width = Math.min(860, innerWidth - 32);
  const node = h(
    "div",
    { class: "page" },
    head(roomName ?? name, lead, h("a", { href: to("search", filter) }, "Search here")),
    !room && h("div", { class: "plan" }, floor(wing, width, Math.min(380, 90 + 26 * wing.rooms.length))),
    !room &&
      wing.rooms.length > 8 &&
      h(
        "details",
        { id: "rooms" },
        h("summary", { class: "soft" }, "Every room"),
        h(
          "div",
          { class: "menu" },
          wing.rooms.map((room) =>
            h(
              "a",
              { href: to("place", { wing: name, room: room.name }) },
              h("span", { class: "clip" }, room.name),
              h("span", { class: "soft" }, room.drawers),
            ),
          ),
        ),
      ),
    tunnels(atlas, (place) => place.wing === name && (!room || place.room === roomName)),
    threads.total > 0 &&
      section(
        "Threads",
        threads.threads.map(threadLine),
        threads.total > threads.threads.length &&
          h("a", { class: "more", href: to("threads", filter) }, `All ${count(threads.total, "thread")}`),
      ),
    (room || drawers.total > 0) &&
      section(
        room ? "Drawers" : "Pinned",
        room &&
          h(
            "div",
            { class: "row" },
            chip("all but tool traffic"),
            HALLS.map((own) => own in room.halls && chip(`${own} ${room.halls[own]}`, own)),
          ),
        drawers.drawers.map((drawer) => drawerCard(drawer, { withPlace: !room })),
        pager(drawers, PAGE, (from) => to("place", { ...filter, hall, from })),
      ),
    latest.length > 0 &&
      section(
        "Latest notes",
        latest.map((note) => drawerCard(note)),
        h("a", { class: "more", href: to("search", { wing: name, voice: "note" }) }, "Search its notes"),
      ),
  );
  return { title: roomName ?? name, node };
}
