// A drawer's text as nodes: Markdown from the server's tree, and code with a little colour.

import { h } from "./dom.js";

const TAGS = /** @type {const} */ ([
  "p",
  "h3",
  "h4",
  "blockquote",
  "ul",
  "li",
  "tr",
  "td",
  "em",
  "strong",
  "del",
  "code",
  "hr",
]);

const KEYWORDS =
  "as async await break case catch class const continue def elif else enum export false fn for from func function if impl import in " +
  "interface let match mod mut new null pub return self static struct throw trait true try type use var while";

/** One guess for all languages: a comment, a string or a keyword. */
const TOKEN = new RegExp(
  String.raw`((?<=^|\s)(?://|# |-- ).*)|("(?:\\.|[^"\\\n])*"|(?<![\w&<])'[^'\n]*')|\b(?:${KEYWORDS.replaceAll(" ", "|")})\b`,
  "gm",
);
const PLAIN = ["", "text", "txt", "md", "markdown", "console"];
const LONGEST_COLOURED = 20_000;

/** @param {string} code */
function coloured(code) {
  /** @type {Child[]} */
  const parts = [];
  let from = 0;
  for (const token of code.matchAll(TOKEN)) {
    const kind = token[1] ? "comment" : token[2] ? "string" : "keyword";
    parts.push(code.slice(from, token.index), h("span", { class: kind }, token[0]));
    from = token.index + token[0].length;
  }
  return [parts, code.slice(from)];
}

/** @param {Prose} node @returns {Child} */
function build(node) {
  if (typeof node === "string") return node;
  const { tag, detail = "", children } = node;
  if (tag === "pre") {
    const [code, language] = [children.join(""), detail.split(/[\s,]/)[0].toLowerCase()];
    if (language === "diff") return diff(code);
    const isPlain = PLAIN.includes(language) || code.length > LONGEST_COLOURED;
    return h(
      "pre",
      { class: "block", tabindex: 0, "data-language": language || null },
      isPlain ? code : coloured(code),
    );
  }
  const inner = children.map(build);
  if (tag === "table") return h("table", { tabindex: 0 }, inner);
  if (tag === "ol") return h("ol", { start: detail }, inner);
  if (tag === "a") return h("a", { href: detail, title: detail, target: "_blank", rel: "noopener noreferrer" }, inner);
  return h(TAGS.find((known) => known === tag) ?? "span", {}, inner);
}

/** It may scroll, so the keyboard can reach it. @param {Child} text */
export function verbatim(text) {
  return h("pre", { tabindex: 0 }, text);
}

/** @param {string} text */
export function diff(text) {
  /** @type {Record<string, string>} */
  const kinds = { "+": "added", "-": "removed", "@": "gap" };
  const lines = text.replace(/^@@\n/, "").trimEnd().split("\n");
  return h(
    "pre",
    { class: "diff", tabindex: 0 },
    lines.map((line) => h("span", { class: kinds[line[0]] }, `${line}\n`)),
  );
}

/** @param {Drawer} drawer */
export function prose({ markdown, readable = "", is_diff }) {
  return h("div", { class: "prose" }, markdown?.map(build) ?? (is_diff ? diff(readable) : verbatim(readable)));
}
