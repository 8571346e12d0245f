// The pieces that every page is made of.

import { redraw } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { withLocalTimes } from "./format.js";
import { adjust, to, visit } from "./visit.js";

/** A message of Loci's as a sentence, with its commands set as code. @param {unknown} message */
export function worded(message) {
  const text = withLocalTimes(message instanceof Error ? message.message : String(message));
  const sentence = text.charAt(0).toUpperCase() + text.slice(1) + (/[.?”]$/.test(text) ? "" : ".");
  return sentence.split("`").map((part, at) => (at % 2 ? h("code", {}, part) : part));
}

let fading = 0;

/** @param {unknown} message */
export function toast(message) {
  fill(byId("toast"), worded(message));
  clearTimeout(fading);
  fading = setTimeout(() => fill(byId("toast")), 4000 + 50 * String(message).length);
}

/** @param {unknown[]} warnings */
export function notices(warnings) {
  return warnings.map((warning) => h("p", { class: "notice" }, worded(warning)));
}

/** @param {string} title @param {unknown} advice What to do about it. @param {Child[]} ways */
export function empty(title, advice, ...ways) {
  const row = ways.length > 0 && h("div", { class: "row" }, ways);
  return h("div", { class: "empty" }, h("h2", {}, title), h("p", {}, worded(advice)), row);
}

/** @param {string} title @param {Child} lead @param {Child[]} controls */
export function head(title, lead, ...controls) {
  const row = controls.some(Boolean) && h("div", { class: "row" }, controls);
  return h("div", { class: "head" }, h("div", {}, h("h1", {}, title), h("p", {}, lead)), row);
}

/** @param {string} title @param {Child[]} content @returns {View} */
export function page(title, ...content) {
  return { title, node: h("div", { class: "page" }, content) };
}

/** @param {string} title @param {Child[]} content @returns {View} */
export function widePage(title, ...content) {
  return { title, node: h("div", { class: "page wide" }, content) };
}

/** For a link to what is not there. @param {string} title @param {unknown} why */
export function gone(title, why, heading = "Not found") {
  const ways = [h("a", { href: to("search") }, "Search"), h("a", { href: to("") }, "Go to the map")];
  return page(heading, head(heading, ""), empty(title, why, ways));
}

/** @param {string} title @param {Child[]} content */
export function section(title, ...content) {
  return h("section", { id: `section ${title}`.replace(/\s/g, "-"), class: "stack" }, h("h2", {}, title), content);
}

/** @param {string} label @param {(event: Event) => unknown} onclick @param {string} [kind] */
export function button(label, onclick, kind, disabled = false) {
  return h("button", { type: "button", class: kind, onclick, disabled }, label);
}

/** @param {string} word @param {string} [kind] */
export function tag(word, kind = "") {
  return h("span", { class: `tag ${kind}` }, word);
}

/** Its body is made only while it is open. @param {string} id @param {Child} summary @param {() => Child} body */
export function fold(id, summary, body) {
  const open = visit.opened.has(id);
  /** @param {Event} event */
  const onclick = (event) => {
    event.preventDefault();
    if (!visit.opened.delete(id)) visit.opened.add(id);
    redraw();
  };
  const content = open && h("div", { class: "stack" }, body());
  return h("details", { id, class: "fold", open }, h("summary", { onclick }, summary), content);
}

/** A field that narrows a list as one types. @param {string} label @param {string[]} pagers Those of that list. */
export function finder(label, ...pagers) {
  /** @param {Event & { target: HTMLInputElement }} event */
  const oninput = ({ target }) =>
    adjust({ ...Object.fromEntries(pagers.map((name) => [name, undefined])), find: target.value });
  const { find: value } = visit.params;
  return h("input", { id: "find", type: "search", placeholder: label, "aria-label": label, value, oninput });
}

/** An entry of a menu. @param {string} href @param {string} name @param {Child} figure */
export function entry(href, name, figure, isCurrent = false) {
  const parts = [h("span", { class: "clip" }, name), h("span", { class: "soft" }, figure)];
  return h("a", { href, title: name, "aria-current": isCurrent && "true" }, parts);
}

/** Where a list starts on this page. @param {string} name Of its parameter. */
export function startOf(name = "from") {
  return Math.max(0, Number.parseInt(visit.params[name], 10) || 0);
}

/**
 * Links to the stretches before and after this one. A list that has shrunk still leads back.
 * @param {{ from: number, total?: number, has_more?: boolean }} stretch @param {number} size
 * @param {string} name Of its parameter. @param {Params} more
 */
export function pager({ from, total, has_more }, size, name = "from", more = {}) {
  const hasNext = has_more ?? from + size < (total ?? 0);
  if (from === 0 && !hasNext) return undefined;
  /** @param {number} from @param {string} label */
  const link = (from, label) =>
    h("a", { href: to(visit.view, { ...visit.params, ...more, [name]: from || null, turned: name }) }, label);
  const [first, last, all] = [from + 1, Math.min(total ?? 0, from + size), total].map((it) => it?.toLocaleString("en"));
  return h(
    "div",
    { id: `pager-${name}`, class: "row more pager" },
    from > 0 && link(Math.max(0, Math.min(from, total ?? from) - size), "← Previous"),
    from < (total ?? 0) && h("span", { class: "soft" }, `${first}–${last} of ${all}`),
    hasNext && link(from + size, "Next →"),
  );
}

/** Brings the list whose pager has led here into view, if it is not the page's only one. */
export function showTurnedList() {
  const list = document.getElementById(`pager-${visit.params.turned}`)?.closest("section, details");
  if (!(list instanceof HTMLElement)) return false;
  list.tabIndex = -1;
  list.focus({ preventScroll: true });
  if (list.getBoundingClientRect().top > innerHeight / 2) list.scrollIntoView();
  return true;
}

/** A list that the page has whole, a stretch at a time. @template T @param {T[]} all @param {number} size @param {string} name @param {(item: T) => Child} show */
export function paged(all, size, name, show) {
  const from = startOf(name);
  return [all.slice(from, from + size).map(show), pager({ from, total: all.length }, size, name)];
}
