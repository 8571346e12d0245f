// Search as you type. The query and its filters live in the address, so Back returns to them.

import { get } from "../api.js";
import { empty, h, head, latest, messageOf, notices, refill, to } from "../dom.js";
import { aftermath, drawerCard, linkTo, meta } from "../drawer.js";
import { count, HALLS, spaced, stated, windowOf } from "../format.js";

const VOICES = [
  "user",
  "assistant",
  "note",
  "diary",
  "document",
  "summary",
  "thinking",
  "prompt",
  "tool_call",
  "tool_result",
];
const MOST_HITS = 30;
/** How much of a passage is shown before its first match, and in all. */
const [LEAD_BYTES, SHOWN_BYTES] = [140, 460];

/** Bold, headings and fences. A masked secret has more stars. */
const MARKUP = /(?<![\w*])\*\*(?!\*)|(?<!\*)\*\*(?![\w*])|^#{2,6} |^```\w*/gm;

/** The server counts in bytes of UTF-8. @param {Hit} hit */
function highlighted({ excerpt, highlights, tool }) {
  const bytes = new TextEncoder().encode(excerpt);
  /** @param {number} at @returns {number} */
  const edge = (at) => ((bytes[at] & 0xc0) === 0x80 ? edge(at + 1) : at);
  /** @param {number} start @param {number} end */
  const text = (start, end) => {
    const part = new TextDecoder().decode(bytes.subarray(start, end));
    return tool ? part : part.replace(MARKUP, "");
  };
  const wanted = Math.min((highlights[0]?.start ?? 0) - LEAD_BYTES, bytes.length - SHOWN_BYTES);
  const space = bytes.indexOf(32, wanted) + 1;
  const first = wanted <= 0 ? 0 : space > 0 && space < wanted + 30 ? space : edge(wanted);
  const last = edge(Math.min(bytes.length, first + SHOWN_BYTES));
  let from = first;
  const parts = highlights
    .filter(({ start, end }) => start >= first && end <= last)
    .map(({ start, end }) => {
      const before = text(from, start);
      from = end;
      return [before, h("mark", {}, text(start, end))];
    });
  return [first > 0 && "…", parts, text(from, last), last < bytes.length && "…"];
}

/** @param {Hit} hit */
function hitCard(hit) {
  const passage = h("a", { class: hit.tool ? "passage code" : "passage", href: linkTo(hit) }, highlighted(hit));
  return h("article", { id: `hit-${hit.id}`, class: "card hit" }, meta(hit, true), passage, aftermath(hit));
}

/** @param {Record<string, string>} params @returns {Promise<Child>} */
async function results({ q, ...filter }) {
  if (!q.trim()) {
    if (!Object.values(filter).some(Boolean))
      return empty(
        "Ask anything",
        "Type a question, a few words or an identifier. Press `/` to come here from any page, and `↓` to go through the hits.",
      );
    const { drawers, total, warnings } = await get("drawers", { ...filter, limit: MOST_HITS });
    return [
      notices(warnings),
      h("div", { class: "soft" }, `The latest of ${count(total, "drawer")}. Type to search them.`),
      drawers.map((drawer) => drawerCard(drawer)),
    ];
  }
  const { hits, facts, warnings, respelled = [], weak } = await get("search", { q, ...filter, limit: MOST_HITS });
  const caveats = respelled.map((it) => `No drawer has “${it.written}”, so “${it.searched}” was searched instead.`);
  if (weak) caveats.push("Nothing matches well. These come nearest.");
  const lines = facts.map((fact) =>
    h(
      "div",
      {},
      h("a", { href: to("facts", { entity: fact.subject }) }, stated(fact)),
      h("span", { class: "soft" }, ` ${windowOf(fact)}`),
    ),
  );
  return [
    notices([...caveats, ...warnings]),
    facts.length > 0 && h("div", { class: "card" }, h("div", { class: "soft" }, "True now"), lines),
    hits.length ? hits.map(hitCard) : empty("Nothing found", "Try other words, or take a filter away."),
  ];
}

/** @param {Record<string, string>} params @returns {Promise<View>} */
export async function search(params) {
  const { wings } = await get("map");
  /** @param {string} name @param {string} any @param {string[]} values */
  const choice = (name, any, values) =>
    h(
      "select",
      { name, "aria-label": name },
      h("option", { value: "" }, any),
      values.map((value) =>
        h("option", { value, selected: value === params[name] }, name === "voice" ? spaced(value) : value),
      ),
    );
  /** @param {string} name */
  const date = (name) => h("label", { class: "soft" }, name, h("input", { type: "date", name, value: params[name] }));
  const query = h("input", {
    id: "query",
    class: "query",
    type: "search",
    name: "q",
    value: params.q,
    placeholder: "Why did we drop the cache?",
    "aria-label": "Search",
    autocomplete: "off",
  });
  const list = h("div", { class: "stack" });
  const read = () => Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)]));
  const update = latest(
    () => results(read()).catch((error) => notices([messageOf(error)])),
    (found) => refill(list, found),
  );
  const oninput = () => {
    history.replaceState(null, "", to("search", read()));
    update();
  };
  const form = h(
    "form",
    { class: "stack", role: "search", oninput, onsubmit: (/** @type {Event} */ event) => event.preventDefault() },
    query,
    h(
      "div",
      { class: "row filters" },
      choice(
        "wing",
        "Any wing",
        wings.map((wing) => wing.name),
      ),
      params.room && choice("room", "Any room", [params.room]),
      choice("hall", "Any hall", HALLS),
      choice("voice", "Any voice", VOICES),
      date("since"),
      date("before"),
    ),
  );
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    const stops = /** @type {HTMLElement[]} */ ([query, ...list.querySelectorAll(".passage")]);
    const at = stops.indexOf(/** @type {HTMLElement} */ (event.target));
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || at < 0) return;
    event.preventDefault();
    stops[at + step]?.focus();
  };
  const node = h(
    "div",
    { class: "page", onkeydown },
    head("Search", "By words and by meaning, in everything that was said."),
    form,
    list,
  );
  const shown = () => {
    query.focus();
    query.setSelectionRange(query.value.length, query.value.length);
    return update();
  };
  // Hits do not move under someone who is going through them.
  return { title: "Search", node, shown, refresh: () => list.querySelector(".passage:focus") || update() };
}
