// The changes that ask first. Each resolves to whether it was made.

import { changed, post } from "./api.js";
import { button, h, messageOf, notices, toast } from "./dom.js";
import { brief, count, HALLS, stated } from "./format.js";

/**
 * Stays open, and says why, if `act` fails.
 * @param {string} title @param {Child} body @param {string} verb
 * @param {() => Promise<string>} act Gives the words for what it did.
 * @returns {Promise<boolean>}
 */
function ask(title, body, verb, act, kind = "primary") {
  const error = h("p", { class: "error", role: "alert" });
  const submit = h("button", { type: "submit", class: kind }, verb);
  /** @param {Event} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    try {
      toast(await act());
      dialog.close("done");
    } catch (fault) {
      error.textContent = messageOf(fault);
      submit.disabled = false;
    }
  };
  const buttons = h(
    "div",
    { class: "row" },
    button("Cancel", () => dialog.close()),
    submit,
  );
  const form = h("form", { class: "stack", onsubmit }, h("h2", {}, title), body, error, buttons);
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { "aria-label": title }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "done");
      changed();
    });
  });
}

/** @param {string} name @param {HTMLElement} control */
function field(name, control) {
  return h("label", {}, name, control);
}

/** @param {Place} place */
function placeFields(place) {
  const wing = h("input", { value: place.wing, required: true });
  const room = h("input", { value: place.room, required: true });
  // What is left as it was stays open to the rules.
  const read = () => ({
    wing: wing.value === place.wing ? undefined : wing.value,
    room: room.value === place.room ? undefined : room.value,
  });
  return { fields: [field("Wing", wing), field("Room", room)], read };
}

/** @param {Card} card */
export function moveDrawer(card) {
  const { fields, read } = placeFields(card);
  const was = card.hall ?? "none";
  const hall = h(
    "select",
    {},
    ["none", ...HALLS].map((name) => h("option", { selected: name === was }, name)),
  );
  return ask("Move this drawer", [fields, field("Hall", hall)], "Move", async () => {
    const moved = await post(`drawers/${card.id}/amend`, {
      ...read(),
      hall: hall.value === was ? undefined : hall.value,
    });
    return `Moved to ${moved.wing}/${moved.room}.`;
  });
}

/** @param {Thread} thread */
export function moveThread(thread) {
  const { fields, read } = placeFields(thread);
  const body = [
    h("p", { class: "soft" }, "Its subagents go with it, and so does whatever is said in it later."),
    fields,
  ];
  return ask("Move this thread", body, "Move", async () => {
    await post(`threads/${thread.id}/move`, read());
    return "Moved the thread.";
  });
}

/** @param {Fact} fact */
export function endFact(fact) {
  const at = h("input", { placeholder: "now, yesterday, 2025-03-14" });
  const body = [
    h("blockquote", {}, stated(fact)),
    field("When it stopped being so", at),
    h("p", { class: "soft" }, "It stays in the history."),
  ];
  return ask("End this fact", body, "End it", async () => {
    await post("facts/end", { subject: fact.subject, predicate: fact.predicate, object: fact.object, at: at.value });
    return "Ended the fact.";
  });
}

/** @param {Drawer} drawer */
export async function forget(drawer) {
  const ids = [drawer.id];
  const { facts, shared, warnings } = await post("forget", { ids });
  const threads = shared[drawer.id]?.length;
  const body = [
    h("blockquote", {}, brief(drawer.readable ?? drawer.text, 240)),
    h("p", {}, "Its text and every trace of it are erased, and no import brings it back. This cannot be undone."),
    notices([
      ...(threads ? [`It leaves all ${count(threads, "thread")} that hold it.`] : []),
      ...facts.map((fact) => `The fact “${stated(fact)}” goes too.`),
      ...warnings,
    ]),
  ];
  const act = async () => {
    const outcome = await post("forget", { ids, confirm: true });
    return outcome.is_purged ? "Forgotten." : `Forgotten, but ${outcome.warnings.at(-1)}`;
  };
  return ask("Forget this drawer?", body, "Forget for good", act, "danger");
}
