// What is left to do in a project.

import { addNote } from "../../actions/drawers.js";
import { get, ifMissing } from "../../api.js";
import { h } from "../../dom.js";
import { decisionCard, looseEnds, quote, threadHeading } from "../../history.js";
import { button, pager, section, startOf } from "../../parts.js";
import { todoLists } from "../todos.js";

const PAGE = 20;

/** @param {Wing} wing */
export async function work({ name: wing }) {
  const [todos, deferred, last] = await Promise.all([
    todoLists(wing),
    get("decisions", { wing, kind: "deferral", from: startOf("deferred"), limit: PAGE }),
    // A wing of notes has no conversation.
    get("resume", { wing }).catch(ifMissing),
  ]);
  return [
    last &&
      section(
        "Where work stopped",
        h(
          "article",
          { class: "card stack" },
          threadHeading(last.thread),
          !last.open.unanswered && quote("Last asked", last.requests.at(-1) ?? last.goal),
          quote("Last reply", last.last_reply, "", 400),
          looseEnds(last),
        ),
      ),
    todos.hasAny ? todos.open : section("Todos", h("p", { class: "soft" }, "None is open.")),
    h(
      "div",
      {},
      button("Add a todo", () => addNote("todo", { wing })),
    ),
    deferred.total > 0 && section("Put off", deferred.decisions.map(decisionCard), pager(deferred, PAGE, "deferred")),
    todos.done,
  ];
}
