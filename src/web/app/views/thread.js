// The reader: a stretch of a thread at a time, with its tool traffic folded.

import { moveThread } from "../actions/drawers.js";
import { get, ifMissing } from "../api.js";
import { h } from "../dom.js";
import { drawerCard, isBlank, linkTo, openWhole, placeLink, threadLine } from "../drawer.js";
import { count, day, minute } from "../format.js";
import { commitLine, fileLinks } from "../history.js";
import { button, fold, head, notices, page, pager, startOf, tag, toast } from "../parts.js";
import { verbatim } from "../prose.js";
import { to, visit } from "../visit.js";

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
  return [names.join(", "), failed > 0 && [" ", tag(`${failed} failed`, "warn")]];
}

/** @param {Drawer[]} drawers @param {Thread} thread @param {string | undefined} at */
function conversation(drawers, thread, at) {
  /** @type {Drawer[][]} */
  const runs = [];
  for (const drawer of drawers.filter((drawer) => !isBlank(drawer) || drawer.id === at)) {
    const last = runs.at(-1);
    if (last && isTraffic(last[0]) && isTraffic(drawer)) last.push(drawer);
    else runs.push([drawer]);
  }
  /** @param {Drawer} drawer */
  const card = (drawer) => [
    drawerCard(drawer, {
      withPlace: drawer.room !== thread.room || drawer.wing !== thread.wing,
      isTarget: drawer.id === at,
    }),
    drawer.is_diff && fileLinks(drawer.id, drawer.wing, drawer.paths),
  ];
  return runs.map((run) => {
    if (!isTraffic(run[0])) return card(run[0]);
    const id = `run-${run[0].id}`;
    // Once only, so that the reader can close it again.
    if (run.some((drawer) => drawer.id === at) && !visit.opened.has("target")) visit.opened.add("target").add(id);
    return fold(id, summary(run), () => run.map(card));
  });
}

function showTarget() {
  const target = document.querySelector(".target");
  if (!(target instanceof HTMLElement)) return;
  target.focus({ preventScroll: true });
  target.scrollIntoView({ block: target.offsetHeight > innerHeight / 2 ? "start" : "center" });
  const match = document.getElementById("match");
  if (match?.closest("pre") || (match?.getBoundingClientRect().bottom ?? 0) > innerHeight - 40)
    match?.scrollIntoView({ block: "center", inline: "center" });
}

/** @param {Thread} thread */
async function handoff({ id }) {
  const read = async () => (await get("resume", { thread: id })).text;
  const copy = async () => {
    await navigator.clipboard.writeText(await read());
    toast("Copied. Paste it to any agent, and it can go on from here.");
  };
  const text = visit.opened.has("handoff") && (await read());
  return { copy: button("Copy handoff", copy), fold: fold("handoff", "Its handoff", () => verbatim(text)) };
}

/** @param {Thread} thread */
async function offshoots({ id }) {
  const { subagents, commits } = await get("offshoots", { thread: id });
  return [
    subagents.length > 0 && fold("subagents", count(subagents.length, "subagent"), () => subagents.map(threadLine)),
    commits.length > 0 && fold("commits", count(commits.length, "commit"), () => commits.map(commitLine)),
  ];
}

/** With only `at`, the thread is that drawer's. @param {Record<string, string>} params @returns {Promise<View>} */
export async function thread({ id, at }) {
  const target = at ? await get(`drawers/${encodeURIComponent(at)}`).catch(ifMissing) : undefined;
  if (at && !id && !target?.thread) return drawer({ id: at });
  const start = target ? { at: target.id } : { from: startOf() };
  const found = await get(`threads/${encodeURIComponent(id ?? target?.thread)}`, { ...start, limit: PAGE });
  if (target && found.drawers.some((it) => it.id === target.id && it.is_cut)) openWhole(target.id);

  const { thread, from, total } = found;
  const [toHandOn, links] = await Promise.all([handoff(thread), offshoots(thread)]);
  const about = [
    thread.agent ?? thread.host,
    thread.branch,
    count(thread.drawers, "drawer"),
    day(thread.first_said_at),
  ];
  const parent = thread.parent && [
    " · ",
    h("a", { href: to("thread", { id: thread.parent }) }, "the thread that started it"),
  ];
  const pages = () => pager(found, PAGE, "from", { id: thread.id, at: null, mark: null });
  const title = thread.title || "Untitled";
  const view = page(
    title,
    head(
      title,
      [placeLink(thread), ` · ${about.filter(Boolean).join(" · ")}`, parent],
      toHandOn.copy,
      button("Move thread", () => moveThread(thread)),
    ),
    h("div", { class: "offshoots" }, toHandOn.fold, links),
    notices(
      at && !target ? ["The message that this link names is not here. It may have been forgotten."] : found.warnings,
    ),
    pages(),
    from + PAGE < total &&
      h("a", { class: "soft more", href: to("thread", { id: thread.id, from: total - PAGE }) }, "Go to the end"),
    h("div", { id: "talk", class: "stack", "data-from": from }, conversation(found.drawers, thread, target?.id)),
    pages(),
  );
  return { ...view, entered: showTarget };
}

/** One drawer, whole, with its earlier texts. @param {Record<string, string>} params @returns {Promise<View>} */
export async function drawer({ id }) {
  const drawer = await get(`drawers/${encodeURIComponent(id)}`);
  const earlier = drawer.revisions?.map(({ text, replaced_at }, at) =>
    fold(`revision-${at}`, `As it was until ${minute(replaced_at)}`, () => verbatim(text)),
  );
  const view = page(
    "Drawer",
    head("Drawer", placeLink(drawer), drawer.thread && h("a", { href: linkTo(drawer) }, "Read it in its thread")),
    drawerCard(drawer, { withPlace: false, isTarget: true }),
    fold("stored", "Its text, unformatted", () => verbatim(drawer.text)),
    earlier?.toReversed(),
  );
  return { ...view, entered: showTarget };
}
