// The reader: a stretch of a thread at a time, with its tool traffic folded.

import { get } from "../api.js";
import { moveThread } from "../dialogs.js";
import { button, empty, fill, h, head, pager, refill, to } from "../dom.js";
import { drawerCard, linkTo, placeLink } from "../drawer.js";
import { count, day, minute } from "../format.js";

const PAGE = 200;

/** @param {Drawer} drawer */
const isTraffic = ({ voice }) => ["tool_call", "tool_result", "thinking"].includes(voice);

/** "3 × Read, Bash, thinking; 1 failed" @param {Drawer[]} run */
function summary(run) {
  const steps = run.filter(({ voice }, at) => voice !== "tool_result" || at === 0);
  const names = [...Map.groupBy(steps, (step) => step.tool ?? step.voice)].map(([name, { length }]) =>
    length > 1 ? `${length} × ${name}` : name,
  );
  const failed = run.filter((drawer) => drawer.is_error).length;
  return [names.join(", "), failed > 0 && [" ", h("span", { class: "tag warn" }, `${failed} failed`)]];
}

/** @param {Drawer[]} drawers @param {(drawer: Drawer) => HTMLElement} card @param {Set<string>} unfolded */
function conversation(drawers, card, unfolded) {
  /** @type {Drawer[][]} */
  const runs = [];
  for (const drawer of drawers) {
    const last = runs.at(-1);
    if (last && isTraffic(last[0]) && isTraffic(drawer)) last.push(drawer);
    else runs.push([drawer]);
  }
  return runs.map((run) => {
    if (!isTraffic(run[0])) return card(run[0]);
    const open = run.some(({ id }) => unfolded.has(id));
    const body = h("div", { class: "stack" }, open && run.map(card));
    const ontoggle = () => {
      for (const { id } of run) unfolded[fold.open ? "add" : "delete"](id);
      if (!body.firstChild) fill(body, run.map(card));
    };
    const fold = h(
      "details",
      { id: `run-${run[0].id}`, class: "traffic", open, ontoggle },
      h("summary", {}, summary(run)),
      body,
    );
    return fold;
  });
}

/** @param {Record<string, string>} params @returns {Promise<View>} */
export async function thread({ id, at, from }) {
  /** @type {`threads/${string}`} */
  const route = `threads/${encodeURIComponent(id)}`;
  const first = await get(route, { at, from, limit: PAGE });
  const unfolded = new Set([at]);
  const node = h("div", { class: "page" });
  // A link to a drawer that is gone would lead nowhere.
  const forgotten = () => history.replaceState(null, "", to("thread", { id, from: first.from }));
  /** @param {typeof first} page */
  const render = (page) => {
    const { thread } = page;
    /** @param {Drawer} drawer */
    const card = (drawer) =>
      drawerCard(drawer, {
        withPlace: drawer.room !== thread.room || drawer.wing !== thread.wing,
        isTarget: drawer.id === at,
        forgotten,
      });
    const about = [
      thread.agent ?? thread.host,
      thread.branch,
      count(thread.drawers, "drawer"),
      day(thread.first_said_at),
    ]
      .filter(Boolean)
      .join(" · ");
    const parent = thread.parent && [
      " · ",
      h("a", { href: to("thread", { id: thread.parent }) }, "the thread that started it"),
    ];
    const end =
      page.from + PAGE < page.total &&
      h("a", { class: "soft more", href: to("thread", { id, from: page.total - PAGE }) }, "Go to the end");
    const pages = () =>
      pager(page, PAGE, (from) => to("thread", { id, from })) ||
      (page.from > 0 && h("a", { class: "more", href: to("thread", { id }) }, "From the start"));
    refill(
      node,
      head(
        thread.title || "Untitled",
        [placeLink(thread), ` · ${about}`, parent],
        button("Move thread", () => moveThread(thread)),
      ),
      pages(),
      end,
      h("div", { class: "stack" }, conversation(page.drawers, card, unfolded)),
      pages(),
    );
  };
  render(first);
  const shown = () => {
    const target = document.getElementById(`drawer-${at}`);
    target?.focus({ preventScroll: true });
    target?.scrollIntoView({ block: target.offsetHeight > innerHeight / 2 ? "start" : "center" });
  };
  let last = JSON.stringify(first);
  const refresh = async () => {
    // Its last drawer may have been forgotten, which is no error.
    if (!(await get("threads", { thread: id, limit: 1 })).total)
      return fill(node, empty("This thread is empty now", "The map shows what is left."));
    const page = await get(route, { from: first.from, limit: PAGE });
    if (JSON.stringify(page) !== last) render(page);
    last = JSON.stringify(page);
  };
  return { title: first.thread.title, node, shown, refresh };
}

/** One drawer, whole, with its earlier texts. @param {Record<string, string>} params @returns {Promise<View>} */
export async function drawer({ id }) {
  const drawer = await get(`drawers/${encodeURIComponent(id)}`);
  const earlier = drawer.revisions
    ?.toReversed()
    .map(({ text, replaced_at }) =>
      h(
        "details",
        { id: `until-${replaced_at}`, class: "traffic" },
        h("summary", {}, `As it was until ${minute(replaced_at)}`),
        h("pre", {}, text),
      ),
    );
  const context = drawer.thread && h("a", { href: linkTo(drawer) }, "Read it in its thread");
  const forgotten = () => location.replace(to(""));
  return {
    title: "Drawer",
    node: h(
      "div",
      { class: "page" },
      head("Drawer", placeLink(drawer), context),
      drawerCard(drawer, { withPlace: false, forgotten }),
      h(
        "details",
        { id: "stored", class: "traffic" },
        h("summary", {}, "Its text, unformatted"),
        h("pre", {}, drawer.text),
      ),
      earlier,
    ),
  };
}
