// Moving, writing and forgetting.

import { get, post } from "../api.js";
import { ask, field, select, writing } from "../dialog.js";
import { fill, h } from "../dom.js";
import { brief, count, HALLS, stated } from "../format.js";
import { notices } from "../parts.js";
import { adjust, to, visit } from "../visit.js";

/** Each offers the names that there are, and takes a new one. Left empty, it stays as in `place`. @param {Partial<Place>} place */
async function placeFields(place) {
  const key = visit.key;
  const { wings } = await get("map");
  if (visit.key !== key) throw new Error("Nothing was changed, since you have left that page.");
  /** @param {{ name: string }[]} all */
  const options = (all) => all.map(({ name }) => h("option", { value: name }));
  const rooms = h("datalist", { id: "rooms-there" });
  const offerRooms = () =>
    fill(rooms, options(wings.find((it) => it.name === (wing.value || place.wing))?.rooms ?? []));
  /** @type {HTMLInputElement} */
  const wing = h("input", { list: "wings-there", placeholder: place.wing, required: !place.wing, oninput: offerRooms });
  const room = h("input", { list: rooms.id, placeholder: place.room ?? "general" });
  offerRooms();
  const lists = [h("datalist", { id: "wings-there" }, options(wings)), rooms];
  const read = () => ({ wing: wing.value.trim() || undefined, room: room.value.trim() || undefined });
  return { fields: [field("Wing", wing), field("Room", room), lists], read };
}

/** @param {Place} place */
const named = ({ wing, room }) => `${wing} / ${room}`;

/** @param {Place} moved */
async function followOutOfAnEmptyRoom({ wing, room }) {
  const { key, view, params } = visit;
  if (view !== "place" || !params.room) return;
  const rooms = (await get("map")).wings.find((it) => it.name === params.wing)?.rooms ?? [];
  if (visit.key === key && rooms.every((it) => it.name !== params.room)) location.replace(to("place", { wing, room }));
}

/** @param {Card} card */
export async function moveDrawer(card) {
  const { fields, read } = await placeFields(card);
  const was = card.hall ?? "none";
  const hall = select(
    ["none", ...HALLS].map((name) => [name, name]),
    was,
  );
  ask({ title: "Move this drawer", verb: "Move" }, [fields, field("Hall", hall)], async () => {
    const change = { ...read(), hall: hall.value === was ? undefined : hall.value };
    if (!Object.values(change).some(Boolean)) throw new Error("Choose another wing, room or hall.");
    const moved = await post(`drawers/${card.id}/amend`, change);
    await followOutOfAnEmptyRoom(moved);
    return `Moved to ${named(moved)}${moved.hall ? `, in the hall of ${moved.hall}` : ""}.`;
  });
}

/** @param {Thread} thread */
export async function moveThread(thread) {
  const { fields, read } = await placeFields(thread);
  const advice = h("p", { class: "soft" }, "Its subagents go with it, and so does whatever is said in it later.");
  ask({ title: "Move this thread", verb: "Move" }, [advice, fields], async () => {
    if (!Object.values(read()).some(Boolean)) throw new Error("Choose another wing or room.");
    return `Moved the thread to ${named(await post(`threads/${thread.id}/move`, read()))}.`;
  });
}

const KINDS = {
  note: { title: "Add a note", fields: {} },
  rule: { title: "Add a rule", fields: { hall: "preferences" } },
  todo: { title: "Add a todo", fields: { todo: true } },
};

/** @param {keyof typeof KINDS} kind @param {Partial<Place>} place */
export async function addNote(kind, place) {
  const { fields, read } = await placeFields({ room: kind === "todo" ? "todo" : undefined, ...place });
  const text = writing(`${kind} in ${place.wing}`);
  ask({ title: KINDS[kind].title, verb: "Add" }, [field("Text", text), fields], async () => {
    const { wing = place.wing, room = place.room } = read();
    const added = await post("notes", { text: text.value, wing, room, ...KINDS[kind].fields });
    return added.is_new ? `Added to ${named(added)}.` : `That was already in ${named(added)}.`;
  });
}

/** @param {Drawer} drawer */
export async function editNote(drawer) {
  const { text: seen_text } = drawer.is_cut ? await get(`drawers/${drawer.id}`) : drawer;
  const text = writing(drawer.id, seen_text);
  const body = [field("Text", text), h("p", { class: "soft" }, "The earlier text is kept.")];
  ask({ title: "Edit this note", verb: "Save" }, body, async () => {
    await post(`drawers/${drawer.id}/amend`, { text: text.value, seen_text });
    return "Saved the note.";
  });
}

/** @param {Drawer} drawer */
export async function forget(drawer) {
  const [ids, key] = [[drawer.id], visit.key];
  const { facts, shared, warnings } = await post("forget", { ids }, { keepsAnswers: true });
  if (visit.key !== key) return;
  const threads = shared[drawer.id]?.length;
  const body = [
    h("blockquote", {}, brief(drawer.readable ?? drawer.text, 240)),
    h("p", {}, "Its text and every trace of it are erased, and no import brings it back. This cannot be undone."),
    drawer.thread &&
      h("p", { class: "soft" }, "If its thread's title or room came of these words, the thread gets another."),
    notices([
      ...(threads ? [`It leaves all ${count(threads, "thread")} that hold it.`] : []),
      ...facts.map((fact) => `The fact “${stated(fact)}” goes too.`),
      ...warnings,
    ]),
  ];
  ask({ title: "Forget this drawer?", verb: "Forget for good", kind: "danger" }, body, async () => {
    const { is_purged, warnings, moved = [] } = await post("forget", { ids, confirm: true });
    if (visit.key === key) stopNaming(drawer);
    const moves = moved.map((thread) => ` Its thread has moved to ${named(thread)}.`).join("");
    return is_purged ? `Forgotten.${moves}` : `Forgotten, but ${warnings.at(-1)}.${moves}`;
  });
}

/** The address may have its id, and words of it. @param {Drawer} drawer */
function stopNaming({ id, wing, thread }) {
  const { view, params } = visit;
  if (view === "drawer") location.replace(thread ? to("thread", { id: thread }) : to("place", { wing }));
  const from = document.querySelector("[data-from]")?.getAttribute("data-from") ?? undefined;
  if (view === "thread" && params.at === id) adjust({ at: undefined, mark: undefined, from });
}
