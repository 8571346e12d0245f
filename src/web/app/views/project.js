// A wing as a project: what was settled, what it rests on, what is open and what was done.

import { addNote } from "../actions/drawers.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { button, gone, head, page } from "../parts.js";
import { to } from "../visit.js";
import { decisions } from "./project/decisions.js";
import { dependencies } from "./project/dependencies.js";
import { files } from "./project/files.js";
import { log } from "./project/log.js";
import { overview, rooms } from "./project/overview.js";
import { work } from "./project/work.js";

/** @typedef {(wing: Wing, params: Record<string, string>, atlas: Atlas) => Promise<Child>} Tab */

/** Each one's name in an address, and its label. @type {[string, string, Tab][]} */
const TABS = [
  ["", "Overview", overview],
  ["decisions", "Decisions", decisions],
  ["dependencies", "Dependencies", dependencies],
  ["work", "Open work", work],
  ["log", "Log", log],
  ["files", "Files", files],
  ["rooms", "Rooms", rooms],
];

/** @param {Atlas} atlas @param {Wing} wing @param {Record<string, string>} params */
export async function project(atlas, wing, params) {
  const [current, label, show] = TABS.find(([tab]) => tab === (params.tab ?? "")) ?? [];
  if (!show) return gone("There is no such page", "Open the project from the map.");
  const here = { wing: wing.name };
  const tabs = TABS.map(([tab, label]) =>
    h("a", { href: to("place", { ...here, tab }), "aria-current": tab === current && "page" }, label),
  );
  return page(
    current ? `${label} of ${wing.name}` : wing.name,
    head(
      wing.name,
      `${count(wing.rooms.length, "room")} · ${count(wing.drawers, "drawer")}`,
      h("a", { href: to("search", here) }, "Search here"),
      button("Add a note", () => addNote("note", here)),
    ),
    h("nav", { class: "tabs", "aria-label": "This project" }, tabs),
    await show(wing, params, atlas),
  );
}
