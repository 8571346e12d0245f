// Building nodes, and changing a page into another. A string only ever becomes a text node or an attribute's value.

/** @typedef {Record<string, (event: Event) => unknown>} Listeners */

/** @type {WeakMap<EventTarget, Listeners>} */
const listeners = new WeakMap();

/** The buttons and forms whose work is under way. @type {WeakSet<EventTarget>} */
const busy = new WeakSet();

/** A button does its work once, however it is clicked meanwhile. @param {Event} event */
async function dispatch(event) {
  const target = /** @type {Element} */ (event.currentTarget);
  const isAction = event.type === "submit" || (event.type === "click" && target.matches("button"));
  if (event.type === "submit") event.preventDefault();
  if (isAction && busy.has(target)) return;
  if (isAction) busy.add(target);
  try {
    await listeners.get(target)?.[event.type]?.(event);
  } catch (fault) {
    dispatchEvent(new CustomEvent("fault", { detail: fault }));
  } finally {
    if (isAction) busy.delete(target);
  }
}

// The second click of two may find another button under it, and so may a key that is held down.
for (const type of ["click", "keydown"]) {
  /** @param {Event} event */
  const dropRepeats = (event) => {
    const isRepeat =
      event instanceof KeyboardEvent
        ? event.repeat && ["Enter", " "].includes(event.key)
        : event instanceof MouseEvent && event.detail > 1;
    if (!isRepeat || !(event.target instanceof Element && event.target.closest("button"))) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener(type, dropRepeats, { capture: true });
}

/** @param {Element} element @param {Listeners} own */
function listen(element, own) {
  listeners.set(element, own);
  for (const type of Object.keys(own)) element.addEventListener(type, dispatch);
}

/** @param {Child} child @returns {(Node | string)[]} */
function flat(child) {
  if (Array.isArray(child)) return child.flatMap(flat);
  if (child === false || child === null || child === undefined || child === "") return [];
  return [child instanceof Node ? child : String(child)];
}

/** @param {Element} parent @param {Child[]} children */
export function fill(parent, ...children) {
  parent.replaceChildren(...flat(children));
}

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Record<string, unknown>} attributes `on…` adds a listener, and `style` takes an object.
 * @param {Child[]} children
 */
function furnish(element, attributes, children) {
  /** @type {Listeners} */
  const own = {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === null || value === undefined) continue;
    if (typeof value === "function") {
      own[name.slice(2)] = (event) => value(event);
    } else if (name === "style") {
      for (const [property, setting] of Object.entries(value)) element.style.setProperty(property, setting);
    } else {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  listen(element, own);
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

/** Only nodes of one kind stand for each other, so that no button turns into another under a finger. @param {Node} node */
function kindOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  if (node instanceof HTMLButtonElement) return `BUTTON ${node.dataset.toggle ?? node.textContent}`;
  return node.id ? `${node.nodeName}#${node.id}` : `${node.nodeName}.${node.classList[0]}`;
}

/** @param {Element} old @param {Element} fresh */
function copyAttributes(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    // The page's policy allows no style attribute to be set.
    else if (name === "style") /** @type {HTMLElement} */ (old).style.cssText = value;
    else old.setAttribute(name, value);
  }
}

/**
 * Makes `old` like `fresh`. What is the same stays untouched, and so keeps its selection, focus and scroll.
 * @param {Node} old @param {Node} fresh
 */
export function morph(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  const value = "value" in fresh && fresh.value;
  copyAttributes(old, fresh);
  listen(old, listeners.get(fresh) ?? {});

  const spare = Map.groupBy(old.childNodes, kindOf);
  const wanted = [...fresh.childNodes].map((child) => {
    const same = spare.get(kindOf(child))?.shift();
    if (same) morph(same, child);
    return same ?? child;
  });
  for (const child of [...spare.values()].flat()) child.remove();
  let next = old.firstChild;
  for (const child of wanted) {
    if (child === next) next = child.nextSibling;
    else old.insertBefore(child, next);
  }

  if (old instanceof HTMLInputElement && old.type === "checkbox") old.checked = old.defaultChecked;
  else if ((old instanceof HTMLInputElement || old instanceof HTMLSelectElement) && old.value !== value)
    old.value = String(value);
}
