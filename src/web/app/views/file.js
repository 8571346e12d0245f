// Why a file, or one line of it, is as it is.

import { get } from "../api.js";
import { h } from "../dom.js";
import { count, DECISIONS } from "../format.js";
import { commitLine, editBlock, quote, threadHeading, toWords } from "../history.js";
import { empty, gone, head, notices, page, pager, section, startOf, tag } from "../parts.js";
import { adjust, to } from "../visit.js";

const PAGE = 5;
const MOST_DECISIONS = 4;

/** @param {Origin} origin */
function card(origin) {
  const decisions = origin.decisions.filter((it) => it.id !== origin.request?.id).slice(-MOST_DECISIONS);
  const more = origin.total_edits - origin.edits.length;
  return h(
    "article",
    { id: `thread-${origin.id}`, class: "card stack" },
    threadHeading(origin, origin.wrote_line && tag("wrote this line", "keen")),
    quote("Goal", origin.goal, "", 260),
    quote("Asked", origin.request),
    decisions.map((it) => quote(DECISIONS[it.decision ?? "choice"], it, "", 300)),
    origin.edits.map(editBlock),
    more > 0 && h("a", { href: toWords(origin.edits[0].id) }, `${count(more, "more edit")} in the conversation`),
    origin.commits.map(commitLine),
  );
}

/** @param {string | undefined} line */
function lineField(line) {
  /** @param {Event & { target: HTMLInputElement }} event */
  const oninput = ({ target }) => adjust({ line: target.value, from: undefined });
  return h(
    "label",
    { class: "row soft" },
    "Only line",
    h("input", { type: "number", min: 1, value: line, class: "short", oninput }),
  );
}

/** @param {Record<string, string>} params */
export async function file({ wing, path = "", line }) {
  if (!path) return gone("This link names no file", "Each project lists those that were changed.");
  const from = startOf();
  /** @param {string} path */
  const ask = (path) => get("why", { wing, path, limit: from + PAGE });
  // A line that the file does not have leaves the rest to be shown.
  const why = await ask(line ? `${path}:${line}` : path).catch(async (fault) => {
    const whole = await ask(path);
    return { ...whole, warnings: [fault.message, ...whole.warnings] };
  });
  const all = to("place", { wing, tab: "files" });
  const name = why.path.split("/").at(-1) ?? why.path;
  const isKnown = why.total > 0 || why.commits.length > 0;
  const lead = [
    wing && [h("a", { href: all }, wing), " · "],
    `${why.path} · changed in ${count(why.total, "conversation")}`,
  ];
  return page(
    name,
    head(name, lead, isKnown && lineField(line)),
    isKnown
      ? notices(why.warnings)
      : empty(
          "Nothing on record changed this file",
          "It may go by another path, or its edits may have been forgotten.",
          h("a", { href: all }, "The project's files"),
        ),
    why.total > 0 &&
      section("Why it is as it is", why.threads.slice(from).map(card), pager({ from, total: why.total }, PAGE)),
    why.commits.length > 0 && section("Latest commits", h("div", { class: "card stack" }, why.commits.map(commitLine))),
  );
}
