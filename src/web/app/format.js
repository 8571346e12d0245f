// Numbers, times and facts in words.

/** @type {Hall[]} */
export const HALLS = ["facts", "events", "discoveries", "preferences", "advice"];
export const DECISIONS = { rule: "rule", choice: "choice", correction: "correction", deferral: "put off" };
export const DAY = 86_400_000;

/** Every time is shown, and every date is read, in this zone. */
export const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** How far the palace's clock is from the browser's. */
let lead = 0;

/** @param {string} time The palace's present. */
export function setClock(time) {
  lead = Date.parse(time) - Date.now();
}

export function now() {
  return Date.now() + lead;
}

/** @param {number} number @param {string} noun */
export function count(number, noun) {
  return `${number.toLocaleString("en")} ${number === 1 ? noun : `${noun.replace(/(?<![aeiou])y$/, "ie")}s`}`;
}

const DATE = /** @type {const} */ ({ year: "numeric", month: "short", day: "numeric" });
const local = new Intl.DateTimeFormat("en-GB", DATE);
const timed = new Intl.DateTimeFormat("en-GB", { ...DATE, hour: "2-digit", minute: "2-digit" });

/** @param {string | number} time */
export function day(time) {
  return local.format(new Date(time));
}

/** @param {string | number} time */
export function minute(time) {
  return timed.format(new Date(time));
}

/** A bare date is kept as midnight in UTC, and begins when that day does here. @param {string | number} time */
export function instant(time) {
  const date = new Date(time);
  return date.getTime() % DAY === 0 ? Date.parse(date.toISOString().slice(0, -1)) : date.getTime();
}

/** @param {string | number} time A fact's, or a bare date. */
export function bareDay(time) {
  return day(instant(time));
}

/** As `2025-03-14`. @param {number} time */
export function isoDay(time) {
  return new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

/** @param {string} day As `2025-03-14`. @param {number} days */
export function daysAfter(day, days) {
  return new Date(Date.parse(day) + days * DAY).toISOString().slice(0, 10);
}

/** @param {string} message One of the server's, which has its times in UTC. */
export function withLocalTimes(message) {
  return message.replace(/(?:\bat )?(\d{4}-\d\d-\d\dT[\d:.]+Z)/g, (whole, time) => {
    if (Number.isNaN(Date.parse(time))) return whole;
    return (whole === time ? "" : "on ") + (Date.parse(time) % DAY === 0 ? bareDay(time) : minute(time));
  });
}

/** @param {string} time */
export function ago(time) {
  const minutes = Math.floor((now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 1440 ? `${count(Math.floor(minutes / 60), "hour")} ago` : `on ${day(time)}`;
}

/** @param {string} text @param {number} most */
export function brief(text, most) {
  const letters = [
    ...text
      .slice(0, 8 * most)
      .trim()
      .replace(/\s+/g, " "),
  ];
  return letters.length > most ? `${letters.slice(0, most).join("")}…` : letters.join("");
}

/** @param {string} name */
export function spaced(name) {
  return name.replaceAll("_", " ");
}

/** @param {Triple} triple */
export function stated({ subject, predicate, object }) {
  return `${subject} ${spaced(predicate)} ${object}`;
}

/** @param {Fact} fact */
export function windowOf({ valid_from: from, valid_to: to }) {
  if (from && to) return `${bareDay(from)} to ${bareDay(to)}`;
  if (from) return `since ${bareDay(from)}`;
  return to ? `until ${bareDay(to)}` : "start unknown";
}

/** @param {Capture} capture @returns {[state: string, words: string]} */
export function health({ faults, spooled, last_saved_at }) {
  if (faults.some((fault) => !fault.is_resolved)) return ["bad", "Capture is failing"];
  if (spooled > 0) return ["bad", `${count(spooled, "save")} waiting`];
  return last_saved_at ? ["good", `Saved ${ago(last_saved_at)}`] : ["none", "No hook has saved yet"];
}

/** Without Markdown's bold, headings and fences. A masked secret has more stars. @param {string} text */
export const unmarked = (text) => text.replace(/(?<![\w*])\*\*(?!\*)|(?<!\*)\*\*(?![\w*])|^#{2,6} |^```\w*/gm, "");
