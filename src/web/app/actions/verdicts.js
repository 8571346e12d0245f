// A person's last word on a fact or a decision.

import { post } from "../api.js";
import { ask, field, select, writing } from "../dialog.js";
import { h } from "../dom.js";
import { bareDay, brief, DECISIONS, isoDay, now, stated, windowOf } from "../format.js";
import { toast } from "../parts.js";

/** @param {Fact} fact @param {object} verdict */
const review = (fact, verdict) => post(`facts/${encodeURIComponent(fact.id)}/review`, verdict);

/** @param {Fact} fact */
const quote = (fact) => h("blockquote", {}, stated(fact), h("div", { class: "soft" }, windowOf(fact)));

/** @param {string} words */
const advice = (words) => h("p", { class: "soft" }, words);

/** @param {Fact} fact */
export async function confirmFact(fact) {
  toast(`Confirmed “${stated(await review(fact, { verdict: "confirm" }))}”.`);
}

/** @param {Fact} fact */
export function endFact(fact) {
  const at = h("input", { type: "date" });
  const body = [
    quote(fact),
    field("When it stopped being so", at),
    advice("Without a date, now. It stays in the history."),
  ];
  ask({ title: "End this fact", verb: "End it" }, body, async () => {
    // Today has already begun, and the fact may have begun since.
    const day = at.value === isoDay(now()) ? undefined : at.value;
    const ended = await review(fact, { verdict: "end", at: day });
    return `Ended the fact on ${bareDay(ended.valid_to ?? now())}.`;
  });
}

/** @param {Fact} fact */
export function correctFact(fact) {
  const object = h("input", { value: fact.object, required: true });
  const body = [
    quote(fact),
    field("The right value", object),
    advice("It takes the wrong one's place for the same time. If the old value was once right, end it instead."),
  ];
  ask({ title: "Correct this fact", verb: "Correct it" }, body, async () => {
    if (object.value === fact.object) throw new Error("That is what it says already. Give another value.");
    return `Corrected to “${stated(await review(fact, { verdict: "correct", object: object.value }))}”.`;
  });
}

/** @param {Fact} fact */
export function retractFact(fact) {
  const body = [quote(fact), advice("It was never so. It leaves the history, and is not worked out again.")];
  ask({ title: "Retract this fact?", verb: "Retract it", kind: "danger" }, body, async () => {
    return `Retracted “${stated(await review(fact, { verdict: "retract" }))}”.`;
  });
}

/** @param {{ id: string, text: string }} decision @param {number | null} confidence @param {string} verb */
async function judge({ id, text }, confidence, verb) {
  await post(`drawers/${id}/amend`, { confidence });
  return `${verb} “${brief(text, 60)}”.`;
}

/** @param {Settlement} decision */
export async function confirmDecision(decision) {
  toast(await judge(decision, 1, "Confirmed"));
}

/** @param {Drawer} message */
export async function restoreDecision(message) {
  toast(await judge(message, null, "Restored"));
}

/** @param {Settlement} decision */
export function retractDecision(decision) {
  const body = [
    h("blockquote", {}, decision.text),
    advice("Agents are no longer told it as one, and nothing counts as turned down by it. The message stays."),
  ];
  ask({ title: "This was no decision?", verb: "Retract it", kind: "danger" }, body, () =>
    judge(decision, 0, "Retracted"),
  );
}

/** @param {Settlement} decision */
export function correctDecision(decision) {
  const text = writing(decision.id, decision.text);
  const kind = select(Object.entries(DECISIONS), decision.decision);
  const body = [
    field("As it should read", text),
    field("Kind", kind),
    advice("A note takes its place. The message stays."),
  ];
  ask({ title: "Correct this decision", verb: "Correct it" }, body, async () => {
    const note = await post(`decisions/${decision.id}/correct`, { kind: kind.value, text: text.value });
    return `A ${note.todo ? "todo" : "note"} in ${note.wing} / ${note.room} has taken its place.`;
  });
}
