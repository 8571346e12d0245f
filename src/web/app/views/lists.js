// Threads and diaries.

import { get } from "../api.js";
import { h } from "../dom.js";
import { drawerCard, threadLine } from "../drawer.js";
import { count } from "../format.js";
import { empty, entry, head, notices, page, pager, startOf } from "../parts.js";
import { to } from "../visit.js";

const PAGE = 40;

/** @param {Record<string, string>} params */
export async function threads({ wing, room }) {
  const found = await get("threads", { wing, room, from: startOf(), limit: PAGE });
  const where = wing ? ` in ${[wing, room].filter(Boolean).join(" / ")}` : "";
  const none = wing
    ? empty("No conversations there", "They may have been moved.", h("a", { href: to("threads") }, "All threads"))
    : empty("No conversations yet", "Run `loci setup`, and each one is saved as it goes.");
  return page(
    "Threads",
    head("Threads", `${count(found.total, "thread")}${where}, the latest first.`),
    notices(found.warnings),
    found.total ? h("div", { class: "stack" }, found.threads.map(threadLine)) : none,
    pager(found, PAGE),
  );
}

/** @param {Record<string, string>} params */
export async function diaries({ agent }) {
  const [{ diaries }, found] = await Promise.all([
    get("diaries"),
    get("drawers", { voice: "diary", author: agent, from: startOf(), limit: PAGE }),
  ]);
  const all = diaries.reduce((sum, diary) => sum + diary.entries, 0);
  const menu = h(
    "nav",
    { class: "menu", "aria-label": "Agents" },
    entry(to("diaries"), "Everyone", all, !agent),
    diaries.map((it) => entry(to("diaries", { agent: it.agent }), it.agent, it.entries, it.agent === agent)),
  );
  const entries = h(
    "div",
    { class: "stack" },
    !found.total && empty("No diary has that name", "Choose one from the list."),
    found.drawers.map((drawer) => drawerCard(drawer)),
    pager(found, PAGE),
  );
  const body = diaries.length
    ? h("div", { class: "split" }, menu, entries)
    : empty("No diary has been begun", "Agents write theirs when they finish a piece of work.");
  return page("Diaries", head("Diaries", "Each agent's own record, in its own words."), body);
}
