// Asking before a change.

import { h, morph } from "./dom.js";
import { button, toast, worded } from "./parts.js";

/** What was typed in a dialog that was closed by a slip, by what it was about. @type {Map<string, string>} */
const drafts = new Map();

/**
 * Stays open, and says why, if `act` fails. There is never more than one.
 * @param {{ title: string, verb: string, kind?: string }} words @param {Child} body
 * @param {() => Promise<string>} act Gives the words for what it did.
 */
export function ask({ title, verb, kind = "primary" }, body, act) {
  if (document.querySelector("dialog")) return;
  const error = h("p", { class: "error", role: "alert" });
  const finish = () => {
    for (const { name } of dialog.querySelectorAll("textarea")) drafts.delete(name);
    dialog.close();
  };
  const onsubmit = async () => {
    try {
      toast(await act());
      finish();
    } catch (fault) {
      if (!dialog.open) throw fault;
      morph(error, h("p", { class: "error", role: "alert" }, worded(fault)));
    }
  };
  const buttons = h(
    "div",
    { class: "row" },
    button("Cancel", finish),
    h("button", { type: "submit", class: kind }, verb),
  );
  const form = h("form", { class: "stack", onsubmit }, h("h2", {}, title), body, error, buttons);
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
}

/** @param {string} name @param {Child[]} controls */
export function field(name, ...controls) {
  return h("label", {}, name, controls);
}

/** A field whose words outlast Escape and Back, while the `text` that they began from stays. @param {string} about */
export function writing(about, text = "") {
  const name = JSON.stringify([about, text]);
  const oninput = () => drafts.set(name, area.value);
  /** @type {HTMLTextAreaElement} */
  const area = h("textarea", { name, rows: 6, required: true, oninput });
  area.value = drafts.get(name) ?? text;
  return area;
}

/** @param {[value: string, label: string][]} choices @param {string | undefined} chosen @param {Record<string, unknown>} attributes */
export function select(choices, chosen, attributes = {}) {
  const options = choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label));
  return h("select", attributes, options);
}
