// How much was said when, and whether the hooks are keeping up.

import { get } from "../api.js";
import { h } from "../dom.js";
import { threadLine } from "../drawer.js";
import { ago, bareDay, count, DAY, health } from "../format.js";
import { empty, head, notices, page, section, worded } from "../parts.js";
import { to } from "../visit.js";

const MOST_COLUMNS = 72;
const FEWEST_DAYS = 30;

/** Days are counted here as bare dates. @param {number} time */
const bareDate = (time) => new Date(time).toISOString().slice(0, 10);

/** A column for each day, or for as many days as it takes to fit the whole history. @param {Answers["activity"]} activity */
function chart({ days, today }) {
  const end = DAY + Math.max(Date.parse(today), Date.parse(days[days.length - 1].day));
  const span = Math.max(FEWEST_DAYS, (end - Date.parse(days[0].day)) / DAY);
  const each = span <= MOST_COLUMNS ? 1 : 7 * Math.ceil(span / MOST_COLUMNS / 7);
  const sums = Array.from({ length: Math.ceil(span / each) }, () => 0);
  const start = end - sums.length * each * DAY;
  for (const { day, drawers } of days) sums[Math.floor((Date.parse(day) - start) / DAY / each)] += drawers;
  const most = Math.max(...sums);
  const columns = sums.map((sum, at) => {
    if (!sum) return h("span");
    const from = start + at * each * DAY;
    const title = `${count(sum, "drawer")} ${each > 1 ? "from" : "on"} ${bareDay(from)}`;
    return h(
      "a",
      { href: to("search", { since: bareDate(from), before: bareDate(from + each * DAY) }), title },
      h("i", { style: { height: `${(100 * sum) / most}%` } }),
    );
  });
  const unit = each === 1 ? "day" : each === 7 ? "week" : `${each / 7} weeks`;
  return h(
    "section",
    { class: "card stack" },
    h(
      "div",
      { class: "row ends" },
      h("h2", {}, `Drawers each ${unit}`),
      h("span", { class: "soft" }, `at most ${most.toLocaleString("en")}`),
    ),
    h("div", { class: "columns" }, columns),
    h("div", { class: "row soft ends" }, h("span", {}, bareDay(start)), h("span", {}, bareDay(end - DAY))),
  );
}

/** @param {Answers["status"]} status */
function capture({ capture, warnings, pending_vectors }) {
  const [state, words] = health(capture);
  const faults = capture.faults.map((fault) =>
    h(
      "div",
      { class: "soft" },
      h("span", { class: fault.is_resolved ? "tag" : "tag warn" }, fault.is_resolved ? "resolved" : "failing"),
      ` ${fault.hook}, ${count(fault.count, "time")}, last ${ago(fault.last_at)}: `,
      worded(fault.message),
    ),
  );
  const advice =
    state === "none" ? "Run `loci setup`, and every turn is saved without asking." : "Each turn is saved as it ends.";
  return h(
    "section",
    { class: "card stack" },
    h("div", { class: "row ends" }, h("h2", {}, "Capture"), h("b", { class: "light", "data-health": state }, words)),
    faults,
    notices(warnings),
    h(
      "div",
      { class: "soft" },
      pending_vectors > 0 && `${count(pending_vectors, "drawer")} can be found only by keyword so far. `,
      worded(advice),
    ),
  );
}

/** @returns {Promise<View>} */
export async function activity() {
  const [status, activity, { threads }] = await Promise.all([
    get("status"),
    get("activity"),
    get("threads", { limit: 5 }),
  ]);
  const figures = /** @type {const} */ (["drawers", "threads", "wings", "rooms", "facts"]).map((name) =>
    h("div", { class: "card" }, h("b", {}, status[name].toLocaleString("en")), h("span", { class: "soft" }, name)),
  );
  return page(
    "Activity",
    head("Activity", "This page follows the palace as hooks write to it."),
    h("div", { class: "figures" }, figures),
    activity.days.length
      ? chart(activity)
      : empty("Nothing has been said yet", "Run `loci setup`, then talk to your agent."),
    capture(status),
    threads.length > 0 && section("Latest threads", threads.map(threadLine)),
  );
}
