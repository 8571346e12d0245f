// Building the page. A string only ever becomes a text node or an attribute's value.

import { queryOf } from "./api.js";

/** @param {Child} child @returns {(Node | string)[]} */
function flat(child) {
  if (Array.isArray(child)) return child.flatMap(flat);
  if (child === false || child === null || child === undefined) return [];
  return [child instanceof Node ? child : String(child)];
}

/** @param {Element} parent @param {Child[]} children */
export function fill(parent, ...children) {
  parent.replaceChildren(...flat(children));
}

/** @param {Element} holder */
const controlsOf = (holder) => [holder, ...holder.querySelectorAll("a, button, input, summary")];

/**
 * Fills it anew under a reader. What has an id stays where it is on the screen, open if it was, and keeps the focus.
 * @param {Element} parent @param {Child[]} children
 */
export function refill(parent, ...children) {
  const named = [...parent.querySelectorAll("[id]")];
  const open = named.filter((it) => it.matches("details[open]"));
  const tops = named.map((it) => ({ id: it.id, top: it.getBoundingClientRect().top })).filter(({ top }) => top > 0);
  const active = parent.contains(document.activeElement) ? document.activeElement : null;
  const holder = active?.closest("[id]");
  const turn = active && holder ? controlsOf(holder).indexOf(active) : -1;
  fill(parent, children);

  for (const { id } of open) document.getElementById(id)?.setAttribute("open", "");
  const anchor = scrollY > 0 && tops.find(({ id }) => document.getElementById(id));
  if (anchor) scrollBy(0, byId(anchor.id).getBoundingClientRect().top - anchor.top);
  if (!active || !holder) return;
  const controls = controlsOf(document.getElementById(holder.id) ?? byId("main"));
  const href = active.getAttribute("href");
  // By position only within its own card: further off, that would be another thing's button.
  const same = href
    ? controls.find((it) => it.getAttribute("href") === href)
    : controls[0].id !== "main" && controls[turn];
  /** @type {HTMLElement} */ (same || byId("main")).focus({ preventScroll: true });
}

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Record<string, unknown>} attributes `on…` adds a listener, and `style` takes an object.
 * @param {Child[]} children
 */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === null || value === undefined) continue;
    if (typeof value === "function") {
      element.addEventListener(name.slice(2), (event) => guarded(() => value(event)));
    } else if (name === "style") {
      for (const [property, setting] of Object.entries(value)) element.style.setProperty(property, setting);
    } else {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  fill(element, children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, unknown>} attributes @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

/** @param {keyof SVGElementTagNameMap} tag @param {Record<string, unknown>} attributes @param {Child[]} children */
export function svg(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} view @param {Params} params */
export function to(view, params = {}) {
  return `#/${view}${queryOf(params)}`;
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/** Says why, if it fails. @param {() => unknown} work */
export async function guarded(work) {
  try {
    await work();
  } catch (error) {
    toast(messageOf(error));
  }
}

let fading = 0;

/** @param {string} message */
export function toast(message) {
  byId("toast").textContent = message;
  clearTimeout(fading);
  fading = setTimeout(() => fill(byId("toast")), 3000 + 50 * message.length);
}

/** A message of Loci's, with its commands set as code. @param {string} message */
export function worded(message) {
  return message.split("`").map((part, at) => (at % 2 ? h("code", {}, part) : part));
}

/** @param {string[]} warnings */
export function notices(warnings) {
  return warnings.map((warning) => h("p", { class: "notice" }, worded(warning)));
}

/** @param {string} title @param {string} advice What to do about it. */
export function empty(title, advice) {
  return h("div", { class: "empty" }, h("h2", {}, title), h("p", {}, worded(advice)));
}

/** @param {string} title @param {Child} lead @param {Child[]} controls */
export function head(title, lead, ...controls) {
  return h("div", { class: "head" }, h("div", {}, h("h1", {}, title), h("p", {}, lead)), controls);
}

/** @param {string} label @param {(event: Event) => unknown} onclick @param {string} [kind] */
export function button(label, onclick, kind) {
  return h("button", { type: "button", class: kind, onclick }, label);
}

/**
 * Runs `ask` once typing pauses, and shows its answer unless a later one has been asked for.
 * @template T
 * @param {() => Promise<T>} ask @param {(answer: T) => void} show
 */
export function latest(ask, show, pause = 120) {
  let turn = 0;
  return async () => {
    const own = ++turn;
    await new Promise((resume) => setTimeout(resume, pause));
    if (own !== turn) return;
    const answer = await ask();
    if (own === turn) show(answer);
  };
}

/**
 * Links to the pages before and after this one.
 * @param {Page} page @param {number} size @param {(from: number) => string} link
 */
export function pager({ from, total }, size, link) {
  return (
    total > size &&
    h(
      "nav",
      { class: "row more", "aria-label": "Pages" },
      from > 0 && h("a", { href: link(Math.max(0, from - size)) }, "← Previous"),
      h(
        "span",
        { class: "soft" },
        `${(from + 1).toLocaleString("en")}–${Math.min(total, from + size).toLocaleString("en")} of ${total.toLocaleString("en")}`,
      ),
      from + size < total && h("a", { href: link(from + size) }, "Next →"),
    )
  );
}
