// A wing's rooms as a floor plan.

import { h } from "./dom.js";
import { count, HALLS } from "./format.js";
import { treemap } from "./treemap.js";
import { to } from "./visit.js";

/** The floor that a room needs for its name, in square pixels. */
const ROOM_AREA = 7500;

/** @param {Place} place */
export const keyOf = ({ wing, room }) => `${wing}\n${room}`;

/** @param {Room} room */
function halls(room) {
  const counted = HALLS.map((hall) => ({ hall, drawers: room.halls[hall] ?? 0 }));
  return counted.filter(({ drawers }) => drawers > 0).sort((a, b) => b.drawers - a.drawers);
}

/**
 * The largest rooms that fit, and one tile for the rest. Areas go by the root of the drawers, so
 * that one long conversation leaves the other rooms legible.
 * @param {Wing} wing @param {number} width @param {number} height
 * @param {(room: Room) => boolean} isSought Those come first, and are lit.
 */
export function floor(wing, width, height, isSought = () => false) {
  const bySize = wing.rooms.toSorted((a, b) => Number(isSought(b)) - Number(isSought(a)) || b.drawers - a.drawers);
  const fitting = Math.max(4, Math.floor((width * height) / ROOM_AREA));
  const rooms = bySize.slice(0, bySize.length > fitting ? fitting - 1 : fitting);
  const rest = bySize.length - rooms.length;
  const most = Math.sqrt(Math.max(...rooms.map((room) => room.drawers)));
  const weights = rooms.map((room) => (isSought(room) ? most : Math.max(most / 3, Math.sqrt(room.drawers))));
  const boxes = treemap(rest ? [...weights, Math.min(...weights)] : weights, { x: 0, y: 0, width, height });
  const tiles = boxes.map((box, at) => {
    const room = rooms.at(at);
    const across = Math.max(1, Math.min(room?.drawers ?? 0, Math.floor((box.width - 16) / 20)));
    const style = {
      left: `${(100 * box.x) / width}%`,
      top: `${(100 * box.y) / height}%`,
      width: `${(100 * box.width) / width}%`,
      height: `${(100 * box.height) / height}%`,
      "--lines": Math.max(1, Math.floor((box.height - 30) / 16)),
      "--across": across,
      "--down": Math.floor((room?.drawers ?? 0) / across),
    };
    const kind = box.width < 40 || box.height < 24 ? "room tiny" : "room";
    if (!room)
      return h(
        "a",
        {
          class: kind,
          style,
          href: to("place", { wing: wing.name, tab: "rooms" }),
          title: `${count(rest, "room")} more`,
        },
        h("b", {}, `+${rest} more`),
      );
    const place = { wing: wing.name, room: room.name };
    const title = [
      `${room.name}: ${count(room.drawers, "drawer")}`,
      ...halls(room).map(({ hall, drawers }) => `${drawers} in ${hall}`),
    ].join(", ");
    return h(
      "a",
      {
        class: isSought(room) ? `${kind} lit` : kind,
        style,
        href: to("place", place),
        title,
        "data-hall": halls(room)[0]?.hall,
        "data-place": keyOf(place),
      },
      h("b", {}, room.name),
      box.height > 46 && h("small", {}, room.drawers.toLocaleString("en")),
      h(
        "span",
        { class: "halls" },
        halls(room).map(({ hall, drawers }) => h("i", { "data-hall": hall, style: { flex: drawers } })),
      ),
    );
  });
  return h("div", { class: "floor", style: { "--height": `${height}px` } }, tiles);
}
