// The frame: navigation, the theme, and following writes to the palace.

import { get } from "./api.js";
import { byId, empty, fill, guarded, h, messageOf, refill, svg, to } from "./dom.js";
import { health, setClock } from "./format.js";
import { activity } from "./views/activity.js";
import { facts } from "./views/facts.js";
import { diaries, threads, todos } from "./views/lists.js";
import { map } from "./views/map.js";
import { place } from "./views/place.js";
import { search } from "./views/search.js";
import { drawer, thread } from "./views/thread.js";
import { tidy } from "./views/tidy.js";

const PULSE_MILLIS = 1500;

/** @type {Map<string, (params: Record<string, string>) => Promise<View>>} */
const VIEWS = new Map(
  Object.entries({ "": map, place, search, threads, thread, drawer, facts, diaries, todos, activity, tidy }),
);

/** Each entry's name, the views under it, and its icon. @type {[string, string[], string][]} */
const MENU = [
  ["Map", ["", "place"], "M3 9l9-6 9 6M5 10v10h14V10M10 20v-5a2 2 0 0 1 4 0v5"],
  ["Search", ["search"], "M17 10.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0M15.5 15.5 21 21"],
  ["Threads", ["threads", "thread", "drawer"], "M4 4h16v12h-9l-5 4v-4H4zM8 8h8M8 12h5"],
  ["Facts", ["facts"], "M8 12a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0l8-5a2.5 2.5 0 1 1 0 .1M8 12l8 5a2.5 2.5 0 1 0 0-.1"],
  ["Diaries", ["diaries"], "M5 3h14v18H5zM9 3v18M12 8h4M12 12h4"],
  ["Todos", ["todos"], "M4 4h16v16H4zM8 12l3 3 5-6"],
  ["Activity", ["activity"], "M3 12h4l3-8 4 16 3-8h4"],
  ["Tidy", ["tidy"], "M4 6h16M7 12h10M10 18h4"],
];

const main = byId("main");

/** @type {View | undefined} */
let current;
let turn = 0;
let seen = "";

/** @param {boolean} isAgain Whether it is the same page, on which the reader must keep their place. */
async function show(isAgain) {
  const own = ++turn;
  const [, name = "", query] = location.hash.match(/^#\/([^?]*)\??(.*)$/) ?? [];
  /** Where the reader was, if they have come back. @type {number | undefined} */
  const left = history.state?.scrollY;
  main.ariaBusy = String(!isAgain);
  const build =
    VIEWS.get(name) ?? (() => Promise.reject(new Error("There is no such page. Choose one from the menu.")));
  /** @type {View} */
  const view = await build(Object.fromEntries(new URLSearchParams(query))).catch((error) => ({
    title: "Not shown",
    node: h("div", { class: "page" }, empty("That cannot be shown", messageOf(error))),
  }));
  if (own !== turn) return;
  current = view;
  document.title = `${view.title} · Loci`;
  main.ariaBusy = "false";
  if (isAgain) return refill(main, view.node);
  fill(main, view.node);
  const entries = MENU.map(([label, views, icon]) =>
    h(
      "a",
      { href: to(views[0]), "aria-current": views.includes(name) && "page" },
      svg("svg", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: icon })),
      label,
    ),
  );
  fill(byId("nav"), entries);
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
  await view.shown?.();
  if (left && own === turn) scrollTo(0, left);
}

async function feel() {
  const answer = await get("pulse").catch(() => undefined);
  const [state, words] = answer ? health(answer.capture) : ["bad", "Not connected"];
  byId("health").dataset.health = state;
  byId("health").textContent = words;
  if (!answer) return;
  setClock(answer.now);
  const pulse = JSON.stringify([answer.pulse, answer.capture]);
  // A page does not change under a question or a selection.
  const isHeld = document.querySelector("dialog") || main.ariaBusy === "true" || getSelection()?.type === "Range";
  if (pulse === seen || (seen && isHeld)) return;
  seen = pulse;
  if (current) await guarded(current.refresh ?? (() => show(true)));
}

/** @param {string | null} theme By default the system's. */
function wear(theme) {
  const isDark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  if (theme) document.documentElement.dataset.theme = theme;
  byId("theme").textContent = isDark ? "Light theme" : "Dark theme";
  byId("theme").onclick = () => {
    localStorage.setItem("theme", isDark ? "light" : "dark");
    wear(localStorage.getItem("theme"));
  };
}

wear(localStorage.getItem("theme"));
byId("skip").onclick = () => main.focus();
addEventListener("hashchange", () => show(false));
history.scrollRestoration = "manual";
addEventListener("click", () => history.replaceState({ scrollY }, ""), { capture: true });
addEventListener("changed", feel);
addEventListener("keydown", (event) => {
  if (
    event.key !== "/" ||
    event.ctrlKey ||
    event.metaKey ||
    document.querySelector("dialog, input:focus, select:focus")
  )
    return;
  event.preventDefault();
  const query = document.getElementById("query");
  if (query) query.focus();
  else location.hash = to("search");
});

await feel();
await show(false);
for (;;) {
  await new Promise((resume) => setTimeout(resume, PULSE_MILLIS));
  if (!document.hidden) await feel();
}
