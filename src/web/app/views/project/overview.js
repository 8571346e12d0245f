// A project at a glance, and all of its rooms.

import { get } from "../../api.js";
import { h } from "../../dom.js";
import { drawerCard } from "../../drawer.js";
import { floor } from "../../floor.js";
import { count, day, spaced } from "../../format.js";
import { decisionCard } from "../../history.js";
import { entry, finder, paged, pager, section, startOf } from "../../parts.js";
import { to } from "../../visit.js";
import { latestThreads, tunnels } from "../room.js";
import { SETUP } from "./dependencies.js";

const FEW = 3;
const MOST_PINNED = 20;
const MOST_NOTES = 6;
const ROOMS_AT_A_TIME = 100;

/** The latest of each kind. @param {Fact[]} facts */
function setup(facts) {
  const terms = SETUP.flatMap((predicate) => {
    const objects = facts.filter((fact) => fact.predicate === predicate).map((fact) => h("code", {}, fact.object));
    return objects.length
      ? h("div", {}, h("dt", { class: "soft" }, spaced(predicate)), h("dd", {}, objects.slice(-FEW)))
      : [];
  });
  return terms.length > 0 && h("dl", { class: "card setup" }, terms);
}

/** @param {Wing} own @param {unknown} _ @param {Atlas} atlas */
export async function overview(own, _, atlas) {
  const wing = own.name;
  const [facts, settled, threads, pinned, notes] = await Promise.all([
    get("facts", { entity: wing, predicate: SETUP, as_of: "now" }),
    get("decisions", { wing, kind: ["rule", "choice", "correction"], limit: FEW }),
    latestThreads({ wing }),
    get("drawers", { wing, pinned: true, from: startOf(), limit: MOST_PINNED }),
    get("drawers", { wing, voice: "note", limit: MOST_NOTES }),
  ]);
  const latest = notes.drawers.filter((note) => !note.pinned && !note.is_expired && !note.todo);
  /** @param {string} href @param {string} label */
  const more = (href, label) => h("a", { class: "more", href }, label);
  return [
    setup(facts.facts),
    h("div", { class: "plan" }, floor(own, Math.min(860, innerWidth - 32), Math.min(240, 60 + 26 * own.rooms.length))),
    tunnels(atlas, (place) => place.wing === wing),
    pinned.total > 0 &&
      section(
        "Pinned",
        pinned.drawers.map((it) => drawerCard(it)),
        pager(pinned, MOST_PINNED),
      ),
    settled.total > 0 &&
      section(
        "Latest decisions",
        settled.decisions.map(decisionCard),
        settled.total > FEW && more(to("place", { wing, tab: "decisions" }), `All ${count(settled.total, "decision")}`),
      ),
    latest.length > 0 &&
      section(
        "Latest notes",
        latest.map((it) => drawerCard(it)),
      ),
    notes.total > MOST_NOTES && more(to("search", { wing, voice: "note" }), `All ${count(notes.total, "note")}`),
    threads,
  ];
}

/** @param {Wing} wing @param {Record<string, string>} params */
export async function rooms(wing, { find = "" }) {
  const found = wing.rooms.filter((room) => room.name.toLowerCase().includes(find.trim().toLowerCase()));
  const links = paged(found, ROOMS_AT_A_TIME, "from", ({ name, drawers, last_said_at }) =>
    entry(to("place", { wing: wing.name, room: name }), name, `${count(drawers, "drawer")} · ${day(last_said_at)}`),
  );
  return [
    finder("Find a room", "from"),
    h("div", { class: "card list" }, found.length ? links : "No room has that in its name."),
  ];
}
