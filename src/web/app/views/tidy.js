// The plan for tidying, with a button for each mark.

import { dropAnswers, get, post, redraw } from "../api.js";
import { ask } from "../dialog.js";
import { h } from "../dom.js";
import { count, day } from "../format.js";
import { button, empty, fold, head, page, section, toast } from "../parts.js";
import { to } from "../visit.js";

const MOST_NAMED = 12;

/** A plan is costly, so a mark is made on the one that is shown. @param {Suggestion} suggestion */
function line(suggestion) {
  /** @param {string} label @param {Suggestion["decision"]} choice */
  const mark = (label, choice) => {
    const isSet = suggestion.decision === choice;
    const onclick = async () => {
      const decision = isSet ? "open" : choice;
      await post("tidy/decide", { ids: [suggestion.id], decision }, { keepsAnswers: true });
      suggestion.decision = decision;
    };
    return h("button", { type: "button", "aria-pressed": String(isSet), onclick }, label);
  };
  const quotes = suggestion.quotes.map(({ drawer, said_at, text }) =>
    h("blockquote", {}, text, " ", h("a", { class: "soft", href: to("drawer", { id: drawer }) }, day(said_at))),
  );
  return h(
    "article",
    { id: `suggestion-${suggestion.id}`, class: "card stack suggestion", "data-decision": suggestion.decision },
    h(
      "div",
      { class: "row" },
      h("b", { class: "grow" }, suggestion.summary),
      mark("Accept", "accepted"),
      mark("Reject", "rejected"),
    ),
    quotes,
  );
}

/** @param {Suggestion[]} accepted */
async function apply(accepted) {
  const { applied, warnings } = await post("tidy/apply", { seen: accepted.map((it) => it.id) });
  const left = warnings.length ? ` ${count(warnings.length, "suggestion")} no longer applied.` : "";
  toast(`Carried out ${count(applied.length, "suggestion")}.${left}`);
}

/** @param {NonNullable<Answers["tidy"]["last"]>} last */
function undo({ id, changes }) {
  const more = changes.length - MOST_NAMED;
  const body = [
    h(
      "ul",
      {},
      changes.slice(0, MOST_NAMED).map((change) => h("li", {}, change)),
      more > 0 && h("li", {}, `and ${more} more`),
    ),
    h(
      "p",
      { class: "soft" },
      changes.length ? "Whatever has been changed again since stays as it is." : "What it changed is gone.",
    ),
  ];
  ask({ title: "Undo this tidying?", verb: "Undo it" }, body, async () => {
    const { left } = await post("tidy/undo", { seen: id });
    return `Took back ${count(changes.length, "change")}${left ? ", but for what was changed again since" : ""}.`;
  });
}

function lookAgain() {
  dropAnswers();
  redraw();
}

/** @returns {Promise<View>} */
export async function tidy() {
  const { suggestions, headings, more, last } = await get("tidy");
  const { open = [], accepted = [], rejected = [] } = Object.groupBy(suggestions, (it) => it.decision);
  const standing = suggestions.filter((it) => it.decision !== "rejected");
  const kinds = [...Map.groupBy(standing, (it) => it.kind)];
  const toolbar = h(
    "div",
    { id: "toolbar", class: "card row toolbar sticky" },
    h("span", { class: "grow" }, `${open.length} to review · ${accepted.length} accepted`),
    button("Look again", lookAgain),
    button("Undo the last", () => last && undo(last), undefined, !last),
    button("Apply", () => apply(accepted), "primary", !accepted.length),
  );
  const view = page(
    "Tidy",
    head(
      "Tidy",
      "Nothing changes until you apply what you have accepted. No drawer is rewritten, and it can be undone.",
    ),
    toolbar,
    kinds.map(([kind, lines]) => section(headings[kind], lines.map(line))),
    !kinds.length &&
      empty(
        "Nothing to tidy",
        "Look again when more has been said. Repeated notes, conflicts, look-alikes and plain statements of fact come up here.",
      ),
    more > 0 && h("p", { class: "soft" }, `${more.toLocaleString("en")} more come up as these are decided.`),
    rejected.length > 0 && fold("rejected", `${rejected.length} rejected`, () => rejected.map(line)),
  );
  // A plan must hold still while it is reviewed.
  return { ...view, isStill: () => true };
}
