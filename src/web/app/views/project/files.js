// The files that a project's conversations changed.

import { get } from "../../api.js";
import { h } from "../../dom.js";
import { count, day } from "../../format.js";
import { entry, finder, pager, startOf } from "../../parts.js";
import { to } from "../../visit.js";

const PAGE = 50;

/** @param {Wing} wing @param {Record<string, string>} params */
export async function files({ name: wing }, { find }) {
  const found = await get("files", { wing, q: find, from: startOf(), limit: PAGE });
  const links = found.files.map(({ path, threads, last_changed_at }) =>
    entry(to("file", { wing, path }), path, `${count(threads, "conversation")} · ${day(last_changed_at)}`),
  );
  const none = find?.trim()
    ? h(
        "p",
        {},
        "No conversation changed such a file. ",
        h("a", { href: to("file", { wing, path: find.trim() }) }, "Look in its commits"),
      )
    : "No conversation has changed a file yet.";
  return [
    finder("Find a file", "from"),
    h("div", { class: "card list paths" }, found.total ? links : none),
    pager(found, PAGE),
  ];
}
