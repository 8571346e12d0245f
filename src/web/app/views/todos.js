// Todos, of one wing or of all.

import { addNote, editNote } from "../actions/drawers.js";
import { get, post } from "../api.js";
import { h } from "../dom.js";
import { linkTo } from "../drawer.js";
import { brief, day } from "../format.js";
import { button, empty, head, page, pager, section, startOf, tag, toast } from "../parts.js";
import { openedWith, visit } from "../visit.js";

const [MOST_OPEN, MOST_DONE] = [100, 10];
const TICKED = "ticked-";
const KEPT = "Those that you have just ticked are still in their places above.";

/** @param {Drawer} drawer */
function line(drawer) {
  const [isDone, text] = [drawer.todo === "done", brief(drawer.text, 400)];
  /** @param {Event & { target: HTMLInputElement }} event */
  const onchange = async ({ target: { checked } }) => {
    await post(`drawers/${drawer.id}/amend`, { todo: checked ? "done" : "open" });
    visit.opened.add(TICKED + drawer.id);
    toast(`${checked ? "Done" : "Open again"}: “${brief(text, 60)}”`);
  };
  return h(
    "div",
    { id: `todo-${drawer.id}`, class: "card line" },
    h("input", { type: "checkbox", checked: isDone, onchange, "aria-label": text }),
    h("span", { class: isDone ? "grow prose done" : "grow prose" }, text),
    drawer.is_expired && tag("expired", "warn"),
    h("a", { class: "soft", href: linkTo(drawer) }, day(drawer.said_at)),
    button("Edit", () => editNote(drawer), "quiet"),
  );
}

/** @param {Drawer} a @param {Drawer} b */
const byAge = (a, b) => Date.parse(b.said_at) - Date.parse(a.said_at) || a.id.localeCompare(b.id);

/** One that is ticked keeps its place until the page is left, so that a slip is undone where it was made. @param {string} [wing] */
export async function todoLists(wing) {
  const ids = openedWith(TICKED);
  const [open, done, ...ticked] = await Promise.all([
    get("drawers", { wing, todo: "open", from: startOf(), limit: MOST_OPEN }),
    get("drawers", { wing, todo: "done", from: startOf("done"), limit: MOST_DONE }),
    ...ids.map((id) => get(`drawers/${id}`).catch(() => [])),
  ]);
  /** @param {Drawer} drawer */
  const isUntouched = ({ id }) => !ids.includes(id);
  const current = [...open.drawers.filter(isUntouched), ...ticked.flat()].sort(byAge);
  const wings = [...Map.groupBy(current, (drawer) => drawer.wing)];
  const finished = done.drawers.filter(isUntouched);
  return {
    hasAny: wings.length > 0,
    open: [wings.map(([name, drawers]) => section(wing ? "Todos" : name, drawers.map(line))), pager(open, MOST_OPEN)],
    done:
      (finished.length > 0 || done.total > MOST_DONE) &&
      section(
        "Done",
        finished.length < done.drawers.length && h("p", { class: "soft" }, KEPT),
        finished.map(line),
        pager(done, MOST_DONE, "done"),
      ),
  };
}

export async function todos() {
  const { hasAny, open, done } = await todoLists();
  return page(
    "Todos",
    head(
      "Todos",
      "Work that outlives a conversation. Each wake-up lists its wing's.",
      button("Add a todo", () => addNote("todo", {})),
    ),
    !hasAny && empty("Nothing to do", "Agents add todos as they work, and so can you."),
    open,
    done,
  );
}
