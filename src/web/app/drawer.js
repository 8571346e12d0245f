// A drawer, and a thread's line, as every view shows them.

import { changed, get, post } from "./api.js";
import { forget, moveDrawer } from "./dialogs.js";
import { button, byId, h, to, toast } from "./dom.js";
import { bareDay, brief, count, day, minute, spaced, stated } from "./format.js";
import { prose } from "./prose.js";

/** The long drawers that have been opened on this page. @type {Map<string, Drawer>} */
const opened = new Map();
addEventListener("hashchange", () => opened.clear());

/** In its thread, if it has one. @param {Card} card */
export function linkTo({ thread, id }) {
  return thread ? to("thread", { id: thread, at: id }) : to("drawer", { id });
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
    [card.decision, "keen", card.decision ?? ""],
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
    marks.map(([holds, kind, word]) => Boolean(holds) && h("span", { class: `tag ${kind}` }, word)),
    more,
  );
}

/** @param {string} verb @param {Card["corrected_by"]} words */
function later(verb, words) {
  if (!words) return undefined;
  const link = h("a", { href: to("drawer", { id: words.id }) }, `${verb} on ${bareDay(words.said_at)}`);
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

/**
 * @param {Drawer} drawer
 * @param {{ withPlace?: boolean, isTarget?: boolean, forgotten?: () => void }} options
 * @returns {HTMLElement}
 */
export function drawerCard(drawer, options = {}) {
  const { id, pinned } = drawer;
  const pin = async () => {
    await post(`drawers/${id}/amend`, { pinned: !pinned });
    toast(pinned ? "Unpinned." : "Pinned: every wake-up of its wing has it.");
    changed();
  };
  const actions = h(
    "span",
    { class: "actions" },
    button(pinned ? "Unpin" : "Pin", pin, "quiet"),
    button("Move", () => moveDrawer(drawer), "quiet"),
    button("Forget", async () => (await forget(drawer)) && options.forgotten?.(), "quiet"),
  );
  const link = h("a", { class: "id", href: linkTo(drawer), title: "A link to this drawer" }, id.slice(0, 10));
  const kinds = ["card drawer", options.isTarget && "target", (drawer.is_expired || drawer.abandoned) && "faded"];
  const whole = opened.get(id);
  const body = whole?.text.startsWith(drawer.text) ? whole : drawer;
  const showAll = async () => {
    opened.set(id, await get(`drawers/${id}`));
    card.replaceWith(drawerCard(drawer, options));
    byId(card.id).focus({ preventScroll: true });
  };
  /** @type {HTMLElement} */
  const card = h(
    "article",
    { id: `drawer-${id}`, class: kinds.filter(Boolean).join(" "), "data-voice": drawer.voice, tabindex: -1 },
    meta(drawer, options.withPlace ?? true, link, actions),
    drawer.regarding && h("div", { class: "soft" }, `re: ${brief(drawer.regarding, 300)}`),
    drawer.text.trim() ? prose(body) : h("div", { class: "soft" }, "(nothing but white space)"),
    body.is_cut && button("Show the rest", showAll, "quiet"),
    aftermath(drawer),
  );
  return card;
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
