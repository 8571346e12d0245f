// Search as you type. The query and its filters live in the address, so Back returns to them.

import { get } from "../api.js";
import { select } from "../dialog.js";
import { byId, h } from "../dom.js";
import { aftermath, drawerCard, linkTo, meta } from "../drawer.js";
import { count, HALLS, spaced, stated, unmarked, windowOf } from "../format.js";
import { button, empty, head, notices, page, pager, startOf } from "../parts.js";
import { adjust, to, visit } from "../visit.js";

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
const [PAGE, MOST_HITS] = [30, 1000];
const PAUSE_MILLIS = 120;
const FILTERS = ["wing", "room", "hall", "voice", "since", "before"];
/** How much of a passage is shown before its first match, and in all. */
const [LEAD_BYTES, SHOWN_BYTES] = [140, 460];

/** The server counts in bytes of UTF-8. @param {Hit} hit */
function highlighted({ excerpt, highlights, tool }) {
  const bytes = new TextEncoder().encode(excerpt);
  /** @param {number} at @returns {number} */
  const edge = (at) => ((bytes[at] & 0xc0) === 0x80 ? edge(at + 1) : at);
  /** @param {number} start @param {number} end */
  const text = (start, end) => {
    const part = new TextDecoder().decode(bytes.subarray(start, end));
    return tool ? part : unmarked(part);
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

/** The words that matched, or for a hit by meaning alone, those that its passage begins with. @param {Hit} hit */
function matched({ excerpt, highlights }) {
  const bytes = new TextEncoder().encode(excerpt);
  const words = highlights.map(({ start, end }) => new TextDecoder().decode(bytes.subarray(start, end)).toLowerCase());
  const opening = excerpt.match(/\p{L}[\p{L}\p{N} ,']{11,59}/u) ?? excerpt.match(/[\p{L}\p{N}]{1,60}/u) ?? [];
  return words.length ? [...new Set(words)].slice(0, 12) : [...opening];
}

/** @param {Hit} hit */
function hitCard(hit) {
  const href = linkTo(hit, matched(hit));
  const passage = h("a", { class: hit.tool ? "passage code" : "passage", href }, highlighted(hit));
  return h("article", { id: `hit-${hit.id}`, class: "card hit" }, meta(hit, true), passage, aftermath(hit));
}

/** @param {Params} filter @returns {Promise<Child>} */
async function filtered(filter) {
  if (!Object.values(filter).some(Boolean))
    return empty(
      "Ask anything",
      "Type a question, a few words or an identifier. Press `/` to come here from any page, and `↓` to go through the hits.",
    );
  const found = await get("drawers", { ...filter, from: startOf(), limit: PAGE });
  return [
    notices(found.warnings),
    found.total
      ? h("div", { class: "soft" }, `${count(found.total, "drawer")}, the latest first. Type to search them.`)
      : empty("Nothing found", "Take a filter away."),
    found.drawers.map((drawer) => drawerCard(drawer)),
    pager(found, PAGE),
  ];
}

/** A ranking has no fixed pages, so the list grows. @param {string} q @param {Params} filter @returns {Promise<Child>} */
async function ranked(q, filter) {
  const limit = Math.min(MOST_HITS, startOf("hits") || PAGE);
  const { hits, facts, warnings, respelled = [], weak } = await get("search", { q, ...filter, limit });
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
    hits.length === limit &&
      limit < MOST_HITS &&
      button("Show more hits", () => adjust({ hits: String(limit + PAGE) }), "more"),
  ];
}

let typedAt = -PAUSE_MILLIS;

/** @param {Wing[]} wings @param {Record<string, string>} params */
function form(wings, params) {
  /** A value from the address is offered even if there is no such thing. @param {string} name @param {string[]} values */
  const choice = (name, values) => {
    const all = [...new Set([...values, params[name]])].filter(Boolean);
    /** @type {[string, string][]} */
    const choices = all.map((value) => [value, name === "voice" ? spaced(value) : value]);
    return select([["", `Any ${name}`], ...choices], params[name], { id: `any-${name}`, name, "aria-label": name });
  };
  /** @param {string} name @param {string} label */
  const date = (name, label) =>
    h("label", { class: "soft" }, label, h("input", { type: "date", name, value: params[name] }));
  /** @param {Event & { target: HTMLInputElement }} event */
  const oninput = ({ target: { name, value } }) => {
    typedAt = performance.now();
    adjust({ ...(name === "wing" && { room: undefined }), [name]: value, from: undefined, hits: undefined });
  };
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
  const rooms = wings.find((wing) => wing.name === params.wing)?.rooms.map((room) => room.name) ?? [];
  const filters = [
    choice(
      "wing",
      wings.map((wing) => wing.name),
    ),
    (params.wing || params.room) && choice("room", rooms),
    choice("hall", HALLS),
    choice("voice", VOICES),
    date("since", "From"),
    date("before", "Before"),
  ];
  return h(
    "form",
    { class: "stack", role: "search", oninput, onsubmit: () => {} },
    query,
    h("div", { class: "row filters" }, filters),
  );
}

/** @param {KeyboardEvent} event */
function step(event) {
  const stops = /** @type {HTMLElement[]} */ ([byId("query"), ...document.querySelectorAll(".passage")]);
  const at = stops.indexOf(/** @type {HTMLElement} */ (event.target));
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!by || at < 0) return;
  event.preventDefault();
  stops[at + by]?.focus();
}

/** @returns {Promise<View>} */
export async function search() {
  while (performance.now() < typedAt + PAUSE_MILLIS)
    await new Promise((resume) => setTimeout(resume, PAUSE_MILLIS / 3));
  const params = { ...visit.params };
  const filter = Object.fromEntries(FILTERS.map((name) => [name, params[name]]));
  const [{ wings }, results] = await Promise.all([
    get("map"),
    (params.q?.trim() ? ranked(params.q, filter) : filtered(filter)).catch((fault) => notices([fault])),
  ]);
  const body = h(
    "div",
    { class: "stack sections", onkeydown: step },
    form(wings, params),
    h("div", { class: "stack" }, results),
  );
  const entered = () => {
    const query = /** @type {HTMLInputElement} */ (byId("query"));
    query.focus();
    query.setSelectionRange(query.value.length, query.value.length);
  };
  // Hits do not move under someone who is going through them.
  const isStill = () => document.activeElement?.matches(".passage") ?? false;
  return {
    ...page("Search", head("Search", "By words and by meaning, in everything that was said."), body),
    entered,
    isStill,
  };
}
