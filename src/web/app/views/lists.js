// Threads, diaries and todos.

import { changed, get, post } from "../api.js";
import { empty, h, head, notices, pager, to } from "../dom.js";
import { drawerCard, linkTo, threadLine } from "../drawer.js";
import { brief, count, day } from "../format.js";

const PAGE = 40;
const MOST_TODOS = 200;

/** @param {Record<string, string>} params @returns {Promise<View>} */
export async function threads({ wing, room, from }) {
  const page = await get("threads", { wing, room, from, limit: PAGE });
  const where = wing ? ` in ${[wing, room].filter(Boolean).join(" / ")}` : "";
  const node = h(
    "div",
    { class: "page" },
    head("Threads", `${count(page.total, "thread")}${where}, the latest first.`),
    notices(page.warnings),
    page.total
      ? h("div", { class: "stack" }, page.threads.map(threadLine))
      : empty("No conversations yet", "Run `loci setup`, and each one is saved as it goes."),
    pager(page, PAGE, (from) => to("threads", { wing, room, from })),
  );
  return { title: "Threads", node };
}

/** @param {Record<string, string>} params @returns {Promise<View>} */
export async function diaries({ agent, from }) {
  const [{ diaries }, page] = await Promise.all([
    get("diaries"),
    get("drawers", { voice: "diary", author: agent, from, limit: PAGE }),
  ]);
  /** @param {string | undefined} own @param {number} entries */
  const link = (own, entries) =>
    h(
      "a",
      { href: to("diaries", { agent: own }), "aria-current": own === agent && "true" },
      h("span", { class: "clip" }, own ?? "Everyone"),
      h("span", { class: "soft" }, entries),
    );
  const menu = h(
    "nav",
    { class: "menu", "aria-label": "Agents" },
    link(
      undefined,
      diaries.reduce((sum, diary) => sum + diary.entries, 0),
    ),
    diaries.map((diary) => link(diary.agent, diary.entries)),
  );
  const entries = h(
    "div",
    { class: "stack" },
    page.drawers.map((drawer) => drawerCard(drawer)),
    pager(page, PAGE, (from) => to("diaries", { agent, from })),
  );
  const body = diaries.length
    ? h("div", { class: "split" }, menu, entries)
    : empty(
        "No diary has been begun",
        'Agents write theirs over MCP when they finish a piece of work. To try it: `loci diary write me "First entry"`',
      );
  return {
    title: "Diaries",
    node: h("div", { class: "page" }, head("Diaries", "Each agent's own record, in its own words."), body),
  };
}

/** @param {Drawer} drawer */
function todoLine(drawer) {
  const [isDone, text] = [drawer.todo === "done", brief(drawer.text, 400)];
  const onchange = async () => {
    await post(`drawers/${drawer.id}/amend`, { todo: isDone ? "open" : "done" });
    changed();
  };
  const box = h("input", { type: "checkbox", checked: isDone, onchange, "aria-label": text });
  return h(
    "div",
    { id: `todo-${drawer.id}`, class: "card line" },
    box,
    h("span", { class: isDone ? "grow prose done" : "grow prose" }, text),
    h("a", { class: "soft", href: linkTo(drawer) }, day(drawer.said_at)),
  );
}

/** @param {Record<string, string>} params @returns {Promise<View>} */
export async function todos({ from }) {
  const [open, done] = await Promise.all([
    get("drawers", { todo: "open", from, limit: MOST_TODOS }),
    get("drawers", { todo: "done", limit: 10 }),
  ]);
  /** @param {string} title @param {Drawer[]} drawers */
  const section = (title, drawers) => h("section", { class: "stack" }, h("h2", {}, title), drawers.map(todoLine));
  const wings = [
    ...Map.groupBy(
      open.drawers.filter((drawer) => !drawer.is_expired),
      (drawer) => drawer.wing,
    ),
  ];
  const node = h(
    "div",
    { class: "page" },
    head("Todos", "Work that outlives a conversation. Each wake-up lists its wing's."),
    wings.length
      ? wings.map(([wing, drawers]) => section(wing, drawers))
      : empty("Nothing to do", 'Agents add todos over MCP. To add one yourself: `loci todo add "Paint the hull"`'),
    pager(open, MOST_TODOS, (from) => to("todos", { from })),
    done.total > 0 && section("Done", done.drawers),
  );
  return { title: "Todos", node };
}
