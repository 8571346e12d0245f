// The frame: navigation, the theme, and following writes to the palace.

import { dropAnswers, isSaving, pulse, Refusal, signIn } from "./api.js";
import { byId, fill, h, morph, svg } from "./dom.js";
import { fetchOpened } from "./drawer.js";
import { health, now, setClock } from "./format.js";
import { gone, showTurnedList, toast } from "./parts.js";
import { activity } from "./views/activity.js";
import { facts } from "./views/facts.js";
import { file } from "./views/file.js";
import { diaries, threads } from "./views/lists.js";
import { map } from "./views/map.js";
import { place } from "./views/place.js";
import { search } from "./views/search.js";
import { drawer, thread } from "./views/thread.js";
import { tidy } from "./views/tidy.js";
import { todos } from "./views/todos.js";
import { arrive, leave, restore, to, underTheReader, visit } from "./visit.js";

const PULSE_MILLIS = 1500;

/** @type {Map<string, (params: Record<string, string>) => Promise<View>>} */
const VIEWS = new Map(
  Object.entries({ "": map, place, file, search, threads, thread, drawer, facts, diaries, todos, activity, tidy }),
);

/** Each entry's name, the views under it, and its icon. @type {[string, string[], string][]} */
const MENU = [
  ["Map", ["", "place", "file"], "M3 9l9-6 9 6M5 10v10h14V10M10 20v-5a2 2 0 0 1 4 0v5"],
  ["Search", ["search"], "M17 10.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0M15.5 15.5 21 21"],
  ["Threads", ["threads", "thread", "drawer"], "M4 4h16v12h-9l-5 4v-4H4zM8 8h8M8 12h5"],
  ["Facts", ["facts"], "M8 12a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0l8-5a2.5 2.5 0 1 1 0 .1M8 12l8 5a2.5 2.5 0 1 0 0-.1"],
  ["Diaries", ["diaries"], "M5 3h14v18H5zM9 3v18M12 8h4M12 12h4"],
  ["Todos", ["todos"], "M4 4h16v16H4zM8 12l3 3 5-6"],
  ["Activity", ["activity"], "M3 12h4l3-8 4 16 3-8h4"],
  ["Tidy", ["tidy"], "M4 6h16M7 12h10M10 18h4"],
];

const main = byId("main");

/** None while a page is on its way. @type {View | undefined} */
let current;
/** Where the reader was when they were last on that page. @type {ReturnType<typeof arrive>} */
let left;
let isDue = false;
let isDrawing = false;

/** @param {unknown} fault */
function failed(fault) {
  if (!(fault instanceof Refusal && fault.status === 404)) return gone("That cannot be shown", fault, "Not shown");
  const noun = { thread: "conversation", drawer: "drawer" }[visit.view] ?? "place";
  return gone(`That ${noun} is not here`, "It may have been forgotten, or the link may be from another palace.");
}

function drawMenu() {
  const entries = MENU.map(([label, views, icon]) =>
    h(
      "a",
      { href: to(views[0]), "aria-current": views.includes(visit.view) && "page" },
      svg("svg", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: icon })),
      label,
    ),
  );
  fill(byId("nav"), entries);
}

/** @param {View} view */
function put(view) {
  const [before, node] = [current, main.firstElementChild];
  current = view;
  document.title = `${view.title} · Loci`;
  if (before && node) {
    return underTheReader(() => {
      morph(node, view.node);
      view.drawn?.();
    });
  }
  fill(main, view.node);
  view.drawn?.();
  drawMenu();
  main.ariaBusy = "false";
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
  if (left) restore(left);
  else if (!showTurnedList()) view.entered?.();
}

/** A page is a function of its address and the palace. One that either has overtaken is not shown. */
async function draw() {
  isDue = true;
  if (isDrawing) return;
  isDrawing = true;
  while (isDue && !isSaving()) {
    isDue = false;
    const build = VIEWS.get(visit.view) ?? (async () => gone("There is no such page", "Choose one from the menu."));
    const view = await fetchOpened()
      .then(() => build({ ...visit.params }))
      // What is on the page is of more use than an error that will pass.
      .catch((fault) => (current && [0, 401, 503].includes(fault.status) ? undefined : failed(fault)));
    if (view && !isDue && !isSaving()) put(view);
  }
  isDrawing = false;
}

function go() {
  if (current) leave();
  document.querySelector("dialog")?.close();
  [current, left] = [undefined, arrive()];
  main.ariaBusy = "true";
  dropAnswers();
  return draw();
}

let [seen, minute] = ["", 0];

async function feel() {
  const answer = await pulse().catch(() => undefined);
  if (answer) setClock(answer.now);
  const [state, words] = answer ? health(answer.capture) : ["bad", "Not connected"];
  morph(byId("health"), h("a", { id: "health", href: to("activity"), "data-health": state }, words));
  const beat = JSON.stringify([answer?.pulse, answer?.is_settling, answer?.capture]);
  if (!answer) seen = beat;
  if (!answer || isDrawing) return;
  // Times such as "just now" go stale without any write.
  const [isChanged, isLater] = [beat !== seen && !current?.isStill?.(), Math.floor(now() / 15_000) !== minute];
  minute = Math.floor(now() / 15_000);
  if (isChanged) {
    seen = beat;
    dropAnswers();
  }
  if (current && (isChanged || isLater)) await draw();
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

/** @param {KeyboardEvent} event */
function goToSearch(event) {
  const isTyping = document.querySelector("dialog, input:focus, select:focus");
  if (event.key !== "/" || event.ctrlKey || event.metaKey || isTyping) return;
  event.preventDefault();
  const query = document.getElementById("query");
  if (query) query.focus();
  else location.hash = to("search");
}

wear(localStorage.getItem("theme"));
byId("skip").onclick = () => main.focus();
history.scrollRestoration = "manual";
await signIn();
await feel();
addEventListener("hashchange", go);
addEventListener("pagehide", () => current && leave());
addEventListener("redraw", draw);
addEventListener("resize", draw);
addEventListener("fault", (event) => event instanceof CustomEvent && toast(event.detail));
addEventListener("keydown", goToSearch);
await go();
for (;;) {
  await new Promise((resume) => setTimeout(resume, PULSE_MILLIS));
  if (!document.hidden) await feel();
}
