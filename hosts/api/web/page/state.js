// What the page shows is all in its address, so that links, reloads and the back button work.

/** @typedef {{view: string, project: string, q: string, type: string, author: string, status: string, id: string, turn: string}} Place */

/** @returns {Place} */
export function here() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  /** @param {string} name */
  const part = (name) => fragment.get(name) ?? "";
  return {
    view: part("view") || "memory", project: part("project"), q: part("q"), type: part("type"), author: part("author"), status: part("status"),
    id: part("id"), turn: part("turn"),
  };
}

/** @param {Partial<Place>} change A search and what is open belong to their view. */
export function href(change) {
  const from = here();
  const left = change.view && change.view !== from.view ? { q: "", id: "", turn: "" } : { turn: "id" in change ? "" : from.turn };
  return `#${new URLSearchParams(Object.entries({ ...from, ...left, ...change }).filter(([, value]) => value))}`;
}

/** @param {string} uid */
export const recordHref = (uid) => href({ view: "memory", id: uid });

/** @param {string} project @param {string} session @returns {string} What stands for a conversation in the address. */
export const conversationKey = (project, session) => String(new URLSearchParams({ project, session }));

/**
 * @param {Partial<Place>} change
 * @param {boolean} replace Leave no step in the history.
 */
export function go(change, replace = false) {
  if (replace) history.replaceState(null, "", href(change));
  else history.pushState(null, "", href(change));
  dispatchEvent(new Event("hashchange"));
}

/** Why the page is read again, the least cause first. From `wrote` on, the user expects what is shown to change. */
export const Cause = { moved: 0, beat: 1, news: 2, wrote: 3, entered: 4 };

/** @param {number} cause Has all that shows the memory read again. */
export const changed = (cause) => dispatchEvent(new CustomEvent("changed", { detail: cause }));

/** The latest overview. */
export const known = {
  /** @type {import("./types.js").Overview} */
  overview: { project: "", me: {}, types: [], counts: [], folders: {}, inbox: 0, conflicts: 0 },
};

/** The project of a view that needs one. */
export const oneProject = () => here().project || known.overview.project;

/** @param {string} project @returns {string} What to call it in a request that is to see its code. */
export const withCode = (project) => (Object.hasOwn(known.overview.folders, project) ? known.overview.folders[project] : project);

/**
 * Returns a task that never overlaps itself, so that an old answer cannot replace a newer one.
 * However many calls come while it runs, it runs once more, for the greatest of their causes.
 * @param {(cause: number) => Promise<void>} task
 */
export function serial(task) {
  let running = Promise.resolve();
  let queued = -1;
  const start = () => {
    const cause = queued;
    queued = -1;
    return task(cause);
  };
  return (cause = Cause.moved) => {
    if (queued < 0) running = running.then(start, start);
    queued = Math.max(queued, cause);
    return running;
  };
}
