// What a project is made with and depends on, over time.

import { get } from "../../api.js";
import { h } from "../../dom.js";
import { bars, present, spanOf } from "../../fact.js";
import { spaced } from "../../format.js";
import { empty, pager, startOf } from "../../parts.js";
import { to } from "../../visit.js";

const PAGE = 50;

export const SETUP = [
  "written_in",
  "toolchain",
  "package_manager",
  "builds_with",
  "tests_with",
  "lints_with",
  "runs_with",
];

/** Each chart's title, the parameter of its pager, and its predicates. @type {[string, string, string[]][]} */
const CHARTS = [
  ["Depends on", "from", ["depends_on"]],
  ["Made with", "setup", SETUP],
  ["Depends indirectly on", "indirect", ["depends_indirectly_on"]],
];

/** @param {Wing} wing */
export async function dependencies({ name: entity }) {
  const [all, ...found] = await Promise.all([
    get("facts", { entity, predicate: CHARTS.flatMap((chart) => chart[2]), limit: 0 }),
    ...CHARTS.map(([, name, predicate]) => get("facts", { entity, predicate, from: startOf(name), limit: PAGE })),
  ]);
  if (!all.total)
    return empty(
      "Nothing is known of that yet",
      "It follows from the project's manifests, and from the commands that agents run in it.",
    );
  /** @param {Fact} fact */
  const words = ({ predicate, object }) => [
    SETUP.includes(predicate) && h("span", { class: "soft" }, `${spaced(predicate)} `),
    h("a", { href: to("facts", { entity: object }) }, object),
  ];
  const chart = { span: spanOf(all), time: present(), words };
  return [
    !found[0].total &&
      h(
        "p",
        { class: "soft" },
        "No dependency is on record. They follow from the manifests in its commits, and from the packages that agents add.",
      ),
    CHARTS.map(
      ([title, name], at) =>
        found[at].total > 0 && [bars(title, found[at].facts.toReversed(), chart), pager(found[at], PAGE, name)],
    ),
    h("a", { class: "more", href: to("facts", { entity }) }, "Every fact about it, at any time"),
  ];
}
