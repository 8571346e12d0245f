// Requests to the server. What was read is kept until the palace changes, so drawing a page again costs nothing.

import { ZONE } from "./format.js";

/** A request that was refused, or with the status 0, not answered. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {Params} params Those without a value are left out. */
export function queryOf(params) {
  const pairs = Object.entries(params).flatMap(([name, values]) =>
    [values].flat().flatMap((value) => (value || value === 0 ? [[name, String(value)]] : [])),
  );
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

/** @param {string} route @param {Params} params @param {RequestInit} init */
async function request(route, params, init = {}, token = localStorage.getItem("token")) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const address = `/api/${route}${queryOf({ ...params, zone: ZONE, for_page: true })}`;
  const response = await fetch(address, { ...init, headers }).catch(() => {
    throw new Refusal(0, "Loci does not answer. Run `loci serve` again, and open its link.");
  });
  if (response.status === 401)
    throw new Refusal(401, "Loci has started again since this page was opened. Open the link that it printed.");
  const answer = await response.json();
  if (!response.ok) throw new Refusal(response.status, answer.error);
  return answer;
}

/** Moves a link's token to this origin's storage, and out of sight. One from an earlier run is dropped. */
export async function signIn() {
  const token = new URLSearchParams(location.search).get("token");
  if (!token) return;
  history.replaceState(history.state, "", `/${location.hash}`);
  const isGood = await request("pulse", {}, {}, token).catch(() => false);
  if (isGood) localStorage.setItem("token", token);
}

/** @type {Map<string, Promise<any>>} */
const known = new Map();

export function dropAnswers() {
  known.clear();
}

/**
 * @template {keyof Answers} Route
 * @param {Route} route @param {Params} params
 * @returns {Promise<Answers[Route]>}
 */
export function get(route, params = {}) {
  const key = route + queryOf(params);
  const answer = known.get(key) ?? request(route, params);
  known.set(key, answer);
  answer.catch(() => known.get(key) === answer && known.delete(key));
  return answer;
}

/** Passes on any other fault. @param {unknown} fault */
export function ifMissing(fault) {
  if (!(fault instanceof Refusal && fault.status === 404)) throw fault;
  return undefined;
}

/** @returns {Promise<Answers["pulse"]>} */
export function pulse() {
  return request("pulse", {});
}

/** @type {Promise<unknown>} */
let queue = Promise.resolve();
let waiting = 0;

export function isSaving() {
  return waiting > 0;
}

/**
 * Changes are sent one at a time, in the order they were made. The page is drawn again after the last, also if it failed.
 * @template {keyof Changes} Route
 * @param {Route} route @param {object} body
 * @returns {Promise<Changes[Route]>}
 */
export async function post(route, body, { keepsAnswers = false } = {}) {
  const sent = queue.then(() => request(route, {}, { method: "POST", body: JSON.stringify(body) }));
  queue = sent.catch(() => undefined);
  waiting++;
  try {
    const answer = await sent;
    if (!keepsAnswers) dropAnswers();
    return answer;
  } catch (fault) {
    // If nobody answers, what was last read is the best there is.
    if (fault instanceof Refusal && fault.status === 400) dropAnswers();
    throw fault;
  } finally {
    waiting--;
    setTimeout(redraw);
  }
}

/** Has the page drawn again. */
export function redraw() {
  dispatchEvent(new Event("redraw"));
}
