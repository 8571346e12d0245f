// A drawer, and a thread's line, as every view shows them.

import { editNote, forget, moveDrawer } from "./actions/drawers.js";
import { get, post, redraw } from "./api.js";
import { h } from "./dom.js";
import { bareDay, brief, count, DECISIONS, day, minute, spaced, stated } from "./format.js";
import { mark } from "./marks.js";
import { button, tag, toast } from "./parts.js";
import { prose } from "./prose.js";
import { openedWith, to, visit } from "./visit.js";

const WHOLE = "whole-";

/** The drawers that the reader has asked to see whole, less those that are gone. @type {Map<string, Drawer | undefined>} */
let wholes = new Map();

export async function fetchOpened() {
  const ids = openedWith(WHOLE);
  const drawers = await Promise.all(ids.map((id) => get(`drawers/${id}`).catch(() => undefined)));
  wholes = new Map(ids.map((id, at) => [id, drawers[at]]));
}

/** Has a drawer fetched, and the page drawn again with it. @param {string} id */
export function openWhole(id) {
  if (visit.opened.has(WHOLE + id)) return;
  visit.opened.add(WHOLE + id);
  redraw();
}

/** @param {Drawer} drawer */
export const isBlank = (drawer) => !(drawer.readable ?? drawer.text).trim();

/** In its thread, if it has one. @param {Card} card @param {string[]} marked Words of it. */
export function linkTo({ thread, id }, marked = []) {
  const mark = marked.join("\n");
  return thread ? to("thread", { id: thread, at: id, mark }) : to("drawer", { id, mark });
}

/** @param {Place} place */
export function placeLink({ wing, room }) {
  return h("a", { class: "clip", href: to("place", { wing, room }) }, `${wing} / ${room}`);
}

/** Who said it, when and where, and what should colour its reading. @param {Card} card @param {boolean} withPlace @param {Child[]} more */
export function meta(card, withPlace, ...more) {
  const isNamed = ["user", "note", "diary"].includes(card.voice);
  /** @type {[unknown, string, string][]} */
  const marks = [
    [card.teammate, "keen", `from ${card.teammate}`],
    [card.pinned, "keen", "pinned"],
    [card.todo, "keen", card.todo === "done" ? "done" : "to do"],
    [card.is_error, "warn", "failed"],
    [card.decision, "keen", card.decision ? DECISIONS[card.decision] : ""],
    [card.abandoned, "warn", "rewound"],
    [card.is_expired, "warn", card.folded_under ? "folded" : "expired"],
    [card.ended_at, "warn", card.superseded_by ? "superseded" : "outdated"],
  ];
  return h(
    "div",
    { class: "row meta" },
    h("b", { class: "clip" }, (isNamed && card.author) || spaced(card.voice), card.tool && ` · ${card.tool}`),
    h("time", { datetime: card.said_at }, minute(card.said_at)),
    withPlace && placeLink(card),
    card.hall && h("span", { class: "tag", "data-hall": card.hall }, card.hall),
    marks.map(([holds, kind, word]) => Boolean(holds) && tag(word, kind)),
    more,
  );
}

/** @param {string} verb @param {Card["corrected_by"]} words */
export function later(verb, words) {
  if (!words) return undefined;
  const link = h("a", { href: to("thread", { at: words.id }) }, `${verb} on ${day(words.said_at)}`);
  return h("p", { class: "notice" }, link, `: “${brief(words.text, 300)}”`);
}

/** How the palace has moved on from it. @param {Card} card */
export function aftermath({ ended_fact: fact, ended_at, superseded_by, folded_under, corrected_by, revisited_by }) {
  const successor = superseded_by && `, and was replaced by ${superseded_by.object}`;
  return [
    later("Corrected", corrected_by),
    later("Taken up again", revisited_by),
    fact &&
      ended_at &&
      h(
        "p",
        { class: "notice" },
        h("a", { href: to("facts", { entity: fact.subject }) }, stated(fact)),
        ` ended on ${bareDay(ended_at)}`,
        successor,
        ".",
      ),
    folded_under &&
      h(
        "p",
        { class: "notice" },
        "Folded under ",
        h("a", { href: to("drawer", { id: folded_under }) }, "a note that says the same"),
        ".",
      ),
  ];
}

/** @param {Drawer} drawer */
function actions(drawer) {
  const pin = async () => {
    const { pinned } = await post(`drawers/${drawer.id}/amend`, { pinned: !drawer.pinned });
    toast(pinned ? "Pinned: every wake-up of its wing has it." : "Unpinned.");
  };
  return h(
    "span",
    { class: "actions" },
    drawer.voice === "note" && button("Edit", () => editNote(drawer), "quiet"),
    h(
      "button",
      { type: "button", class: "quiet", "data-toggle": "pin", onclick: pin },
      drawer.pinned ? "Unpin" : "Pin",
    ),
    button("Move", () => moveDrawer(drawer), "quiet"),
    button("Forget", () => forget(drawer), "quiet"),
  );
}

/** None for a blank one, unless a link has led to it. @param {Drawer} drawer @param {{ withPlace?: boolean, isTarget?: boolean }} options */
export function drawerCard(drawer, { withPlace = true, isTarget = false } = {}) {
  const { id } = drawer;
  if (isBlank(drawer) && !isTarget) return undefined;
  const link = h("a", { class: "id", href: linkTo(drawer), title: "A link to this drawer" }, id.slice(0, 10));
  const kinds = ["card drawer", isTarget && "target", (drawer.is_expired || drawer.abandoned) && "faded"];
  const body = wholes.get(id) ?? drawer;
  const text = isBlank(drawer) ? h("div", { class: "soft" }, "This message has no text.") : prose(body);
  const sought = visit.params.mark?.split("\n").filter(Boolean) ?? [];
  if (isTarget && sought.length) mark(text, sought);
  return h(
    "article",
    { id: `drawer-${id}`, class: kinds.filter(Boolean).join(" "), "data-voice": drawer.voice, tabindex: -1 },
    meta(drawer, withPlace, link, actions(drawer)),
    drawer.regarding && h("div", { class: "soft" }, `re: ${brief(drawer.regarding, 300)}`),
    text,
    body.is_cut && button("Show the rest", () => openWhole(id), "quiet"),
    aftermath(drawer),
  );
}

/** A drawer that something rests on. @param {string} id @param {string} [quoted] Its words that count. */
export function evidence(id, quoted) {
  openWhole(id);
  const drawer = wholes.get(id);
  if (!drawer) return h("div", { class: "soft" }, "This drawer is not in the palace.");
  const link = h("a", { href: linkTo(drawer, quoted ? [quoted] : []) }, "Read it there");
  return h(
    "div",
    { class: "evidence" },
    meta(drawer, false, link),
    quoted ? h("blockquote", {}, quoted) : prose(drawer),
  );
}

/** @param {Thread} thread */
export function threadLine(thread) {
  const about = [`${thread.wing} / ${thread.room}`, thread.agent ?? thread.host, count(thread.drawers, "drawer")];
  return h(
    "a",
    { id: `thread-${thread.id}`, class: "card line", href: to("thread", { id: thread.id }) },
    h(
      "div",
      { class: "grow" },
      h("div", { class: "clip" }, thread.title || "Untitled"),
      h("div", { class: "soft clip" }, about.join(" · ")),
    ),
    h("time", { class: "soft" }, day(thread.last_said_at)),
  );
}
