// The map: wings as buildings, their rooms as a floor plan, and the tunnels between them.

import { get } from "../api.js";
import { button, empty, fill, h, head, refill, svg, to } from "../dom.js";
import { count, HALLS } from "../format.js";
import { treemap } from "../treemap.js";

const WINGS_AT_A_TIME = 36;
const MOST_TUNNELS = 120;
/** The floor that a room needs for its name, in square pixels. */
const ROOM_AREA = 7500;

/** @param {Place} place */
const keyOf = ({ wing, room }) => `${wing}\n${room}`;

/** @param {Room} room */
function halls(room) {
  const counted = HALLS.map((hall) => ({ hall, drawers: room.halls[hall] ?? 0 }));
  return counted.filter(({ drawers }) => drawers > 0).sort((a, b) => b.drawers - a.drawers);
}

/**
 * The largest rooms that fit, and one tile for the rest. Areas go by the root of the drawers, so
 * that one long conversation leaves the other rooms legible.
 * @param {Wing} wing @param {number} width @param {number} height
 */
export function floor(wing, width, height) {
  const bySize = wing.rooms.toSorted((a, b) => b.drawers - a.drawers);
  const fitting = Math.max(4, Math.floor((width * height) / ROOM_AREA));
  const rooms = bySize.slice(0, bySize.length > fitting ? fitting - 1 : fitting);
  const rest = bySize.length - rooms.length;
  const least = Math.sqrt(rooms[0].drawers) / 3;
  const weights = rooms.map((room) => Math.max(least, Math.sqrt(room.drawers)));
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
        { class: kind, style, href: to("place", { wing: wing.name }), title: `${count(rest, "room")} more` },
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
        class: kind,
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

/** @param {Wing} wing @param {number} largest @param {number} scale */
function building(wing, largest, scale) {
  const size = Math.max((wing.drawers / largest) ** 0.3, Math.min(1, wing.rooms.length / 12));
  const [width, height] = [Math.round((130 + 170 * size) * scale), Math.round((50 + 150 * size) * scale)];
  const roof = h(
    "a",
    { class: "roof", href: to("place", { wing: wing.name }), title: wing.name },
    h("b", { class: "clip" }, wing.name),
    h("small", {}, count(wing.drawers, "drawer")),
  );
  return h(
    "section",
    { class: "building", style: { "--width": `${width}px` }, "data-wing": wing.name },
    roof,
    floor(wing, width, height),
  );
}

/**
 * Draws the tunnels whose buildings are shown. Rooms of one name are joined in a chain.
 * @param {HTMLElement} town @param {Atlas} atlas
 */
function dig(town, atlas) {
  const [below, above] = ["ways", "ways above"].map((kind) => svg("svg", { class: kind, "aria-hidden": "true" }));
  town.prepend(below, above);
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
  /** @param {Element | null} room The one that is pointed at. */
  const draw = (room) => {
    const [all, own] = [trace(ways), trace(ways.filter(({ ends }) => room && ends.includes(room)))];
    const isDense = all.length > 12;
    below.classList.toggle("dense", isDense);
    fill(below, isDense && all.map(({ path }) => path));
    fill(
      above,
      (own.length || isDense ? own : all).map(({ path }) => path),
      [...all, ...own].map(({ mouths }) => mouths),
    );
  };
  /** @param {Event} event */
  const point = ({ target }) => draw(target instanceof Element ? target.closest(".room") : null);
  town.addEventListener("pointerover", point);
  town.addEventListener("focusin", point);
  new ResizeObserver(() => draw(null)).observe(town);
}

/** @returns {Promise<View>} */
export async function map() {
  let atlas = await get("map");
  let most = WINGS_AT_A_TIME;
  const body = h("div", { class: "stack" });
  const lead = h("span");
  const filter = h("input", {
    type: "search",
    placeholder: "Find a wing or room",
    "aria-label": "Find a wing or room",
    oninput: () => render(),
  });

  function render() {
    const { wings } = atlas;
    /** @param {(wing: Wing) => number} size */
    const sum = (size) => wings.reduce((sum, wing) => sum + size(wing), 0);
    fill(
      lead,
      [
        count(wings.length, "wing"),
        count(
          sum((wing) => wing.rooms.length),
          "room",
        ),
        count(
          sum((wing) => wing.drawers),
          "drawer",
        ),
      ].join(" · "),
    );
    filter.hidden = wings.length < 7;
    if (!wings.length) {
      return fill(
        body,
        empty(
          "Nothing is filed yet",
          "Run `loci setup` to save your agents' conversations from now on, or `loci mine PATH` to file some that you have. They appear here as they arrive.",
        ),
      );
    }
    const wanted = filter.value.trim().toLowerCase();
    const matching = wings
      .filter((wing) => [wing, ...wing.rooms].some(({ name }) => name.toLowerCase().includes(wanted)))
      .sort((a, b) => Date.parse(b.rooms[0].last_said_at) - Date.parse(a.rooms[0].last_said_at));
    if (!matching.length)
      return fill(body, empty("No wing or room has that name", "Try a part of it, or search for what was said there."));
    const shown = matching.slice(0, most);
    const largest = Math.max(...shown.map((wing) => wing.drawers));
    const scale = shown.length <= 3 ? 1.3 : shown.length <= 12 ? 1 : 0.8;
    const town = h(
      "div",
      { class: "town" },
      shown.map((wing) => building(wing, largest, scale)),
    );
    const legend = h(
      "div",
      { class: "row soft legend" },
      HALLS.map((hall) => h("span", { "data-hall": hall }, hall)),
      h("span", {}, "no hall"),
      h("span", { class: "way" }, "tunnel"),
      h("span", { class: "way named" }, "same name"),
    );
    const showMore = () => {
      most += WINGS_AT_A_TIME;
      render();
      body.querySelectorAll("a.roof").item(shown.length).scrollIntoView({ block: "nearest" });
    };
    refill(
      body,
      legend,
      town,
      matching.length > most &&
        button(`Show more of the other ${count(matching.length - most, "wing")}`, showMore, "more"),
    );
    dig(town, atlas);
  }

  const refresh = async () => {
    atlas = await get("map");
    render();
  };
  render();
  return { title: "Map", node: h("div", { class: "page wide" }, head("The palace", lead, filter), body), refresh };
}
