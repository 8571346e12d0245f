// Numbers, times and facts in words.

/** @type {Hall[]} */
export const HALLS = ["facts", "events", "discoveries", "preferences", "advice"];
export const DAY = 86_400_000;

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
  return `${number.toLocaleString("en")} ${number === 1 ? noun : `${noun.replace(/y$/, "ie")}s`}`;
}

const DATE = /** @type {const} */ ({ year: "numeric", month: "short", day: "numeric" });
const local = new Intl.DateTimeFormat("en-GB", DATE);
const timed = new Intl.DateTimeFormat("en-GB", { ...DATE, hour: "2-digit", minute: "2-digit" });
const universal = new Intl.DateTimeFormat("en-GB", { ...DATE, timeZone: "UTC" });

/** @param {string | number} time */
export function day(time) {
  return local.format(new Date(time));
}

/** @param {string | number} time */
export function minute(time) {
  return timed.format(new Date(time));
}

/** A bare date is kept as midnight in UTC, and is that day in every zone. @param {string | number} time */
export function bareDay(time) {
  return new Date(time).getTime() % DAY === 0 ? universal.format(new Date(time)) : day(time);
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
