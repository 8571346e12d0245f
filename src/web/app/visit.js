// One entry of the browser's history: its address, and where the reader is on its page.

import { queryOf, redraw } from "./api.js";
import { byId } from "./dom.js";

/**
 * An element, by the nearest id around it and the way down from there.
 * @typedef {{ id: string, way: number[] }} Spot
 * @typedef {{ tops: [id: string, top: number][], y: number, focus?: Spot, scrolls: [Spot, number][] }} Position
 */

/** @param {string} view @param {Params} params */
export function to(view, params = {}) {
  return `#/${view}${queryOf(params)}`;
}

/** What is shown now. */
export const visit = {
  key: "",
  view: "",
  /** @type {Record<string, string>} */
  params: {},
  /** The ids of the folds that are open, and of whatever else the reader has asked to see. @type {Set<string>} */
  opened: new Set(),
};

/** Takes up the present address. Gives where the reader was, if they have been here before. @returns {Position | undefined} */
export function arrive() {
  const [, view = "", query] = location.hash.match(/^#\/([^?]*)\??(.*)$/) ?? [];
  if (!history.state?.key) history.replaceState({ key: `visit ${crypto.randomUUID()}` }, "");
  const kept = JSON.parse(sessionStorage.getItem(history.state.key) ?? "{}");
  const params = Object.fromEntries(new URLSearchParams(query));
  Object.assign(visit, { key: history.state.key, view, params, opened: new Set(kept.opened ?? [params.open ?? ""]) });
  return kept.position;
}

/** The rest of each of those ids that begins so. @param {string} prefix */
export function openedWith(prefix) {
  return [...visit.opened].filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
}

export function leave() {
  sessionStorage.setItem(visit.key, JSON.stringify({ opened: [...visit.opened], position: position() }));
}

/**
 * Changes the page's parameters in place, with no new entry in the history.
 * @param {Record<string, string | undefined>} changes
 * @param {{ isPassing?: boolean }} options While a slider is dragged the address waits, or the browser would stop taking any.
 */
export function adjust(changes, { isPassing = false } = {}) {
  for (const [name, value] of Object.entries(changes)) {
    if (value) visit.params[name] = value;
    else delete visit.params[name];
  }
  if (!isPassing) history.replaceState(history.state, "", to(visit.view, visit.params));
  redraw();
}

/** @param {Element} element @returns {Spot} */
function spotOf(element) {
  const parent = element.parentElement;
  if (element.id || !parent) return { id: element.id, way: [] };
  const { id, way } = spotOf(parent);
  return { id, way: [...way, [...parent.children].indexOf(element)] };
}

/** @param {Spot} spot */
function elementAt({ id, way }) {
  /** @type {Element | null | undefined} */
  const start = document.getElementById(id);
  return way.reduce((element, at) => element?.children[at], /** @type {Element | null | undefined} */ (start));
}

/** The page's height changes with the palace, so what is on the screen is noted too. @returns {Position} */
export function position() {
  const [main, active] = [byId("main"), document.activeElement];
  /** @type {Position["tops"]} */
  const all = [...main.querySelectorAll("[id]")].map((it) => [it.id, it.getBoundingClientRect().top]);
  const below = all.filter(([id, top]) => top > 0 && !byId(id).closest(".sticky"));
  const above = all.filter(([, top]) => top < 0).slice(-1);
  const seen = below.filter(([, top]) => top < innerHeight);
  const scrolled = [...main.querySelectorAll("pre, .menu")].filter((it) => it.scrollTop > 0);
  return {
    tops: [...seen.slice(0, 8), ...above],
    y: scrollY,
    focus: active && main.contains(active) ? spotOf(active) : undefined,
    scrolls: scrolled.map((it) => [spotOf(it), it.scrollTop]),
  };
}

/** Puts what was on the screen where it was. @param {Position} position */
export function keepInView({ tops, y }) {
  const anchor = y > 0 && tops.find(([id]) => document.getElementById(id));
  if (anchor) scrollBy(0, byId(anchor[0]).getBoundingClientRect().top - anchor[1]);
  else scrollTo(0, y);
}

/** @param {Position} position */
export function restore(position) {
  for (const [spot, top] of position.scrolls) elementAt(spot)?.scrollTo(0, top);
  keepInView(position);
  const focus = position.focus && elementAt(position.focus);
  if (focus instanceof HTMLElement || focus instanceof SVGElement) focus.focus({ preventScroll: true });
}

/**
 * Runs a change to the page. If that takes away what had the focus, the keyboard goes on from what is
 * nearest to it, and never from another thing's button.
 * @param {() => void} change
 */
export function underTheReader(change) {
  const [before, active] = [position(), document.activeElement];
  const holder = before.focus && byId(before.focus.id);
  const near = [holder, holder?.nextElementSibling, holder?.previousElementSibling].map((it) => it?.id ?? "");
  change();
  keepInView(before);
  if (!before.focus || (document.activeElement === active && !active?.matches(":disabled"))) return;
  const kept = active?.isConnected && !active.matches(":disabled") && active;
  const heir = /** @type {HTMLElement} */ (kept || (near.map(byId).find(Boolean) ?? byId("main")));
  if (heir.tabIndex < 0) heir.tabIndex = -1;
  heir.focus({ preventScroll: true });
}
