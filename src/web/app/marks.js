// Showing in a drawer what a search found there.

import { h } from "./dom.js";

/** Matches that lie within so many letters count as one passage. */
const NEAR = 300;

/**
 * Marks each of some words or phrases. The one that has the most of the others near it gets the id `match`.
 * @param {Element} root @param {string[]} phrases
 */
export function mark(root, phrases) {
  const escaped = phrases
    .toSorted((a, b) => b.length - a.length)
    .map((it) => it.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  const pattern = new RegExp(escaped.map((it) => it.replace(/\s+/g, "\\s+")).join("|"), "giu");
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(/** @type {Text} */ (walker.currentNode));

  /** @type {{ at: number, word: string, node: HTMLElement }[]} */
  const found = [];
  let offset = 0;
  for (const text of texts) {
    const parts = document.createDocumentFragment();
    let from = 0;
    for (const { 0: word, index } of text.data.matchAll(pattern)) {
      const node = h("mark", {}, word);
      found.push({ at: offset + index, word: word.toLowerCase(), node });
      parts.append(text.data.slice(from, index), node);
      from = index + word.length;
    }
    offset += text.length;
    parts.append(text.data.slice(from));
    if (from) text.replaceWith(parts);
  }
  const company = found.map(({ at }, nth) => {
    const near = found.slice(nth, nth + 40).filter((it) => it.at - at < NEAR);
    return new Set(near.map((it) => it.word)).size;
  });
  const best = found[company.reduce((best, size, nth) => (size > company[best] ? nth : best), 0)];
  if (best) best.node.id = "match";
}
