// Quotes, decisions, edits and commits, as the pages about past work show them.

import { confirmDecision, correctDecision, retractDecision } from "./actions/verdicts.js";
import { h } from "./dom.js";
import { later } from "./drawer.js";
import { brief, count, DECISIONS, day, unmarked } from "./format.js";
import { button, fold, tag } from "./parts.js";
import { diff } from "./prose.js";
import { to } from "./visit.js";

const FEW = 5;

/** Opens a drawer in its thread. @param {string} id */
export const toWords = (id) => to("thread", { at: id });

/** @param {string} lead @param {Said | null | undefined} said @param {string} [kind] */
export function quote(lead, said, kind = "", most = 600) {
  if (!said) return undefined;
  const whose = said.teammate ? `${lead}, from ${said.teammate}` : lead;
  return h(
    "div",
    { class: `said ${kind}` },
    h("a", { class: "lead", href: toWords(said.id), title: "Read it in its conversation" }, whose),
    h("div", {}, inline(brief(unmarked(said.text), most)), !kind && later("Corrected", said.corrected_by)),
  );
}

/** @param {string} text */
const inline = (text) => text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? h("code", {}, part) : part));

/** @param {Settlement} decision */
export function decisionCard(decision) {
  const { id, decision: kind = "choice", is_confirmed, rejected, answers } = decision;
  return h(
    "article",
    { id: `decision-${id}`, class: "card stack decision", "data-kind": kind },
    h(
      "div",
      { class: "row meta" },
      tag(DECISIONS[kind], "kind"),
      h("a", { href: toWords(id), title: "Read it in its conversation" }, day(decision.said_at)),
      decision.teammate && tag(`from ${decision.teammate}`, "keen"),
      is_confirmed ? tag("confirmed", "good") : tag("derived"),
      h(
        "span",
        { class: "actions" },
        !is_confirmed && button("Confirm", () => confirmDecision(decision), "quiet"),
        button("Correct", () => correctDecision(decision), "quiet"),
        button("Retract", () => retractDecision(decision), "quiet"),
      ),
    ),
    h("div", { class: "words" }, inline(decision.text)),
    (!rejected.length || kind === "choice") && kind !== "rule" && quote("In answer to", answers, "aside"),
    rejected.map((it) => quote("Rejected", it, "aside rejected")),
    decision.amends.map((it) => quote("Amends", it, "aside")),
    later("Amended", decision.corrected_by),
  );
}

/** @param {EditNote} edit */
export function editBlock(edit) {
  const link = h("a", { class: "soft", href: toWords(edit.id) }, `Edit on ${day(edit.said_at)}`);
  return h("div", { class: "edit" }, link, diff(edit.diff), later("Corrected", edit.corrected_by));
}

/** @param {CommitNote} commit */
export function commitLine({ hash, message, author, time, drawer }) {
  const name = h("code", {}, hash.slice(0, 7));
  return h(
    "div",
    { class: "commit" },
    drawer ? h("a", { href: toWords(drawer) }, name) : name,
    ` ${brief(message.split("\n")[0], 140)} `,
    h("span", { class: "soft" }, [author, day(time)].filter(Boolean).join(", ")),
  );
}

/** @param {string} key Whose they are. @param {string} wing @param {string[]} paths */
export function fileLinks(key, wing, paths) {
  /** @param {string} path */
  const link = (path) => h("a", { class: "path", href: to("file", { wing, path }) }, path);
  if (paths.length <= FEW) return paths.length > 0 && h("div", { class: "row paths" }, paths.map(link));
  return fold(`files-${key}`, `Changed ${count(paths.length, "file")}`, () =>
    h("div", { class: "row paths" }, paths.map(link)),
  );
}

/** @param {Thread} thread @param {Child[]} more */
export function threadHeading(thread, ...more) {
  const about = [day(thread.last_said_at), thread.room, thread.branch].filter(Boolean).join(" · ");
  const title = h("a", { href: to("thread", { id: thread.id }) }, thread.title || "Untitled");
  return h("div", {}, h("h3", { class: "title" }, title), h("div", { class: "row meta" }, about, more));
}

/** What a conversation left unfinished. @param {Handoff} handoff */
export function looseEnds({ open, failed, done }) {
  const remarks = [
    done.has_unchecked_edits && "No build, test or lint passed after its last edit.",
    done.has_uncommitted_edits && "No commit of its last edit is on record.",
  ].filter(Boolean);
  return [
    quote("Not finished", open.unanswered),
    quote("Stopped at", open.stopped_at),
    failed.map((it) => quote("Failed", it)),
    open.plan.map((item) => h("div", { class: "said" }, h("span", { class: "lead" }, "Planned"), item)),
    remarks.length > 0 && h("div", { class: "soft" }, remarks.join(" ")),
  ];
}
