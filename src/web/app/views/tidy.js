// The plan that `loci tidy` writes, with a button for each mark.

import { get, post } from "../api.js";
import { button, empty, fill, h, head, notices, to, toast } from "../dom.js";
import { count, day } from "../format.js";

/** @returns {Promise<View>} */
export async function tidy() {
  const [body, tally] = [h("div", { class: "stack sections" }), h("span", { class: "grow" })];
  const apply = button(
    "Apply",
    async () => {
      const shown = accepted();
      await load([]);
      if (accepted() !== shown) return toast("The plan has been marked elsewhere too. Check it, then apply it.");
      const { applied, warnings } = await post("tidy/apply");
      toast(`Carried out ${count(applied.length, "line")}.`);
      await load(warnings);
      undo.focus();
    },
    "primary",
  );
  const undo = button("Undo the last", async () => {
    const { left } = await post("tidy/undo");
    toast(left ? `Undone, but for ${count(left, "thing")} that changed again since.` : "Undone.");
    await load([]);
  });
  const toolbar = h(
    "div",
    { class: "card row toolbar" },
    tally,
    button("Look again", () => load([])),
    undo,
    apply,
  );
  /** @type {Suggestion[]} */
  let suggestions = [];

  const accepted = () =>
    suggestions
      .filter((it) => it.decision === "accepted")
      .map((it) => it.id)
      .join();

  function recount() {
    /** @param {string} decision */
    const marked = (decision) => suggestions.filter((it) => it.decision === decision).length;
    tally.textContent = `${marked("open")} to review · ${marked("accepted")} accepted`;
    apply.disabled = !marked("accepted");
  }

  /** @param {Suggestion} suggestion */
  function line(suggestion) {
    const choices = /** @type {const} */ (["accepted", "rejected"]);
    const buttons = choices.map((choice) =>
      button(choice === "accepted" ? "Accept" : "Reject", async () => {
        const decision = suggestion.decision === choice ? "open" : choice;
        await post("tidy/decide", { ids: [suggestion.id], decision });
        suggestion.decision = decision;
        mark();
        recount();
      }),
    );
    const quotes = suggestion.quotes.map(({ drawer, said_at, text }) =>
      h(
        "blockquote",
        {},
        text,
        " ",
        h("a", { class: "soft", href: to("drawer", { id: drawer }) }, `${drawer.slice(0, 10)} · ${day(said_at)}`),
      ),
    );
    const node = h(
      "article",
      { class: "card stack suggestion" },
      h("div", { class: "row" }, h("b", { class: "grow" }, suggestion.summary), buttons),
      quotes,
    );
    const mark = () => {
      node.dataset.decision = suggestion.decision;
      for (const [at, choice] of choices.entries()) buttons[at].ariaPressed = String(suggestion.decision === choice);
    };
    mark();
    return node;
  }

  /** @param {string[]} warnings */
  async function load(warnings) {
    const plan = await get("tidy");
    suggestions = plan.suggestions;
    undo.disabled = !plan.undoable;
    const [rejected, standing] = [true, false].map((is) =>
      suggestions.filter((it) => (it.decision === "rejected") === is),
    );
    const kinds = [...Map.groupBy(standing, (it) => it.kind)];
    fill(
      body,
      notices(warnings),
      kinds.map(([kind, lines]) => h("section", { class: "stack" }, h("h2", {}, plan.headings[kind]), lines.map(line))),
      !kinds.length &&
        empty(
          "Nothing to tidy",
          "Look again when more has been said. Repeated notes, conflicts, look-alikes and plain statements of fact come up here.",
        ),
      plan.more > 0 &&
        h("p", { class: "soft" }, `${plan.more.toLocaleString("en")} more come up as these are decided.`),
      rejected.length > 0 &&
        h(
          "details",
          { class: "traffic" },
          h("summary", {}, `${rejected.length} rejected`),
          h("div", { class: "stack" }, rejected.map(line)),
        ),
    );
    recount();
  }

  await load([]);
  const node = h(
    "div",
    { class: "page" },
    head(
      "Tidy",
      "Nothing changes until you apply what you have accepted. No drawer is rewritten, and it can be undone.",
    ),
    toolbar,
    body,
  );
  // A plan is costly, and must hold still while it is reviewed.
  return { title: "Tidy", node, refresh: () => undefined };
}
