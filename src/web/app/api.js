// Requests to the server. The token moves from the link to this origin's storage, and out of sight.

const linked = new URLSearchParams(location.search).get("token");
if (linked) {
  localStorage.setItem("token", linked);
  history.replaceState(null, "", `/${location.hash}`);
}

/** @param {Params} params Those without a value are left out. */
export function queryOf(params) {
  const given = Object.entries(params).filter(([, value]) => value || value === 0);
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return query && `?${query}`;
}

/** @param {string} path @param {RequestInit} init */
async function request(path, init) {
  const headers = { authorization: `Bearer ${localStorage.getItem("token")}`, "content-type": "application/json" };
  const response = await fetch(`/api/${path}`, { ...init, headers }).catch(() => {
    throw new Error("Loci does not answer. Run `loci serve` again, and open its link.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/**
 * @template {keyof Answers} Route
 * @param {Route} route @param {Params} params
 * @returns {Promise<Answers[Route]>}
 */
export function get(route, params = {}) {
  return request(route + queryOf(params), {});
}

/**
 * @template {keyof Answers} Route
 * @param {Route} route @param {object} body
 * @returns {Promise<Answers[Route]>}
 */
export function post(route, body = {}) {
  return request(route, { method: "POST", body: JSON.stringify(body) });
}

/** Has the page look for writes now, and not at its next turn. */
export function changed() {
  dispatchEvent(new Event("changed"));
}
