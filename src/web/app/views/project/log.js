// What was done in a project, a week at a time.

import { get } from "../../api.js";
import { h } from "../../dom.js";
import { bareDay, count, daysAfter } from "../../format.js";
import { commitLine, fileLinks, quote, threadHeading } from "../../history.js";
import { empty, entry, notices, paged, section } from "../../parts.js";
import { to } from "../../visit.js";

const PAGE = 30;

/** @param {string} day */
const mondayOf = (day) => daysAfter(day, -((new Date(day).getUTCDay() + 6) % 7));

/** @param {LogEntry} entry */
function card(entry) {
  return h(
    "article",
    { id: `thread-${entry.id}`, class: "card stack" },
    threadHeading(entry),
    entry.request?.text !== entry.title && quote("Asked", entry.request, "", 260),
    quote("Outcome", entry.outcome),
    entry.commits.map(commitLine),
    fileLinks(entry.id, entry.wing, entry.files),
  );
}

/** @param {Wing} wing @param {Record<string, string>} params */
export async function log({ name: wing }, params) {
  const { days } = await get("activity", { wing, voice: "user,assistant" });
  const weeks = Map.groupBy(days.toReversed(), ({ day }) => mondayOf(day));
  const [latest] = weeks.keys();
  if (!latest) return empty("No conversations yet", "Each one appears here, with what was asked and what came of it.");
  const week = /^\d{4}-\d\d-\d\d$/.test(params.week) && Date.parse(params.week) ? mondayOf(params.week) : latest;
  const { threads, warnings } = await get("log", { wing, since: week, before: daysAfter(week, 7) });
  const links = [...weeks].map(([monday, days]) =>
    entry(to("place", { wing, tab: "log", week: monday }), bareDay(monday), count(days.length, "day"), monday === week),
  );
  return h(
    "div",
    { class: "split narrow" },
    h("nav", { class: "menu", "aria-label": "Weeks" }, links),
    section(
      `Week of ${bareDay(week)}`,
      notices(warnings),
      threads.length
        ? paged(threads, PAGE, "from", card)
        : h("p", { class: "soft" }, "No work was asked for in this week."),
    ),
  );
}
