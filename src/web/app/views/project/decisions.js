// A project's rules and decisions.

import { addNote } from "../../actions/drawers.js";
import { restoreDecision } from "../../actions/verdicts.js";
import { get } from "../../api.js";
import { h } from "../../dom.js";
import { drawerCard } from "../../drawer.js";
import { brief, day } from "../../format.js";
import { decisionCard, toWords } from "../../history.js";
import { button, fold, notices, pager, section, startOf } from "../../parts.js";

const PAGE = 20;

/** @param {Drawer} message */
function retractedLine(message) {
  return h(
    "div",
    { id: `retracted-${message.id}`, class: "card line" },
    h("span", { class: "grow prose" }, brief(message.text, 200)),
    h("a", { class: "soft", href: toWords(message.id) }, day(message.said_at)),
    button("Restore", () => restoreDecision(message), "quiet"),
  );
}

/** Those that were written down, and those that were only said. @param {string} wing @param {Params} where The notes. @param {string[]} kind */
async function settled(wing, where, kind) {
  const notesFrom = `noted-${kind[0]}`;
  const [noted, said] = await Promise.all([
    get("drawers", { wing, voice: "note", ...where, from: startOf(notesFrom), limit: PAGE }),
    get("decisions", { wing, kind, from: startOf(kind[0]), limit: PAGE }),
  ]);
  const notes = noted.drawers.map((note) => drawerCard(note, { withPlace: false }));
  const lists = [notes, pager(noted, PAGE, notesFrom), said.decisions.map(decisionCard), pager(said, PAGE, kind[0])];
  return { lists: noted.total + said.total > 0 && lists, warnings: said.warnings };
}

/** @param {Wing} wing */
export async function decisions({ name: wing }) {
  const [rules, rest, retracted] = await Promise.all([
    settled(wing, { hall: "preferences" }, ["rule"]),
    settled(wing, { room: "decisions" }, ["choice", "correction"]),
    get("drawers", { wing, voice: "user", max_confidence: 0, from: startOf("retracted"), limit: PAGE }),
  ]);
  /** @param {string} words */
  const none = (words) => h("p", { class: "soft" }, words);
  return [
    notices(rules.warnings),
    section(
      "Rules",
      rules.lists ||
        none("None yet. Tell an agent “from now on …”, or add one here. Each new conversation is given them."),
      h(
        "div",
        {},
        button("Add a rule", () => addNote("rule", { wing })),
      ),
    ),
    section("Decisions", rest.lists || none("None yet. What you choose or turn down in a conversation appears here.")),
    retracted.total > 0 &&
      fold("retracted", `${retracted.total} retracted`, () => [
        retracted.drawers.map(retractedLine),
        pager(retracted, PAGE, "retracted", { open: "retracted" }),
      ]),
  ];
}
