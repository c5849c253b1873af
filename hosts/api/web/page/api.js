// Talking to the server. The token is kept in local storage, which unlike a cookie is
// private to this port and is never sent unasked.

import { changed, Cause } from "./state.js";

const TOKEN = "engrim.token";

/** How long an answer may take, in milliseconds. SLOW is for work that grows with the memory. */
const PATIENCE = 12_000;
export const SLOW = 120_000;

/** The server sends something every four seconds, so a stream that is silent for this long has stalled. */
const SILENCE = 10_000;

/** A refusal by the server, or with status 0, no answer at all. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error @param {...number} statuses */
export const refused = (error, ...statuses) => error instanceof Refusal && statuses.includes(error.status);

/** What is known of the connection. Each change sends the event "link". */
export const link = { streaming: false, answering: true, signedIn: true, writes: 0 };

/** @param {Partial<typeof link>} news */
function learn(news) {
  Object.assign(link, news);
  dispatchEvent(new Event("link"));
}

/** @param {string} token Or with none, signs out. */
export const signIn = (token) => (token ? localStorage.setItem(TOKEN, token) : localStorage.removeItem(TOKEN));

/** @param {string} path @param {RequestInit} init */
function call(path, init) {
  return fetch(`v1/${path}`, { ...init, headers: { Authorization: `Bearer ${localStorage.getItem(TOKEN) ?? ""}`, "Content-Type": "application/json" } });
}

/** @typedef {Record<string, string | number | boolean | undefined>} Query */

/**
 * @template T
 * @param {"GET" | "POST" | "PATCH" | "DELETE"} method
 * @param {string} path
 * @param {object} args Where they go in the query, empty ones are left out.
 * @param {number} patience
 * @returns {Promise<T>}
 */
export async function request(method, path, args, patience = PATIENCE) {
  const inBody = method === "POST" || method === "PATCH";
  const query = new URLSearchParams(Object.entries(args).flatMap(([name, value]) => (value ? [[name, String(value)]] : [])));
  const init = { method, body: inBody ? JSON.stringify(args) : null, signal: AbortSignal.timeout(patience) };
  // What is not JSON is a proxy's word that it cannot reach the server.
  const answer = await call(inBody ? path : `${path}?${query}`, init).then(async (r) => ({ status: r.status, body: await r.json() })).catch(() => null);
  learn(answer ? { answering: true, signedIn: answer.status !== 401 } : { answering: false });
  if (!answer) throw new Refusal(0, "engrim does not answer.");
  if (answer.status === 401) throw new Refusal(401, "The server's token has changed. Sign in, then try again.");
  if (answer.status >= 400) throw new Refusal(answer.status, answer.body.error);
  return answer.body;
}

/**
 * @template T
 * @param {string} path @param {Query} query @param {number} [patience]
 * @returns {Promise<T>}
 */
export const get = (path, query = {}, patience) => request("GET", path, query, patience);

/**
 * @template T
 * @param {string} path @param {Query} [query]
 * @returns {Promise<T | null>} Null for what is not there.
 */
export const find = (path, query) => get(path, query).catch((error) => (refused(error, 404) ? null : Promise.reject(error)));

/**
 * Changes the memory in the user's name. Every write names the version that was shown, or has a key, so it can be sent again.
 * @template T
 * @param {"POST" | "PATCH" | "DELETE"} method @param {string} path @param {object} args @param {number} [patience]
 * @returns {Promise<T>}
 */
export async function write(method, path, args, patience) {
  const from = location.hash;
  link.writes++;
  try {
    return await request(method, path, args, patience);
  } catch (error) {
    throw refused(error, 0) ? new Refusal(0, "engrim did not answer, so this may or may not have been done. It is safe to try again.") : error;
  } finally {
    link.writes--;
    changed(location.hash === from ? Cause.wrote : Cause.news); // what was opened meanwhile is not expected to change
  }
}

/** Follows the store for as long as the page is open. A hidden tab lets go, because a browser has only six connections to a host. */
export function follow() {
  let current = new AbortController();

  async function listen() {
    const mine = (current = new AbortController());
    let watchdog = setTimeout(() => mine.abort(), SILENCE);
    /** @param {string} text A keep-alive is a cause to look too: other machines, hooks and expiry write nothing. */
    function heard(text) {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => mine.abort(), SILENCE);
      learn({ streaming: true });
      if (link.writes === 0) changed(text.includes("event:") ? Cause.news : Cause.beat);
    }
    try {
      const { ok, body } = await call("stream?types=changed", { signal: mine.signal });
      if (ok) await body?.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write: heard }));
    } catch {
      // It is tried again below.
    }
    clearTimeout(watchdog);
    if (mine !== current) return;
    learn({ streaming: false });
    changed(Cause.beat);
    setTimeout(() => mine === current && listen(), 1500);
  }

  function restart() {
    const old = current;
    current = new AbortController();
    old.abort();
    if (!document.hidden) listen();
  }
  document.addEventListener("visibilitychange", restart);
  restart();
}
