// Starts the page: choosing the view, the keyboard and live updates.

import { follow, get, link, Refusal, refused } from "./api.js";
import { bin } from "./bin.js";
import { release } from "./calm.js";
import { conflicts } from "./conflicts.js";
import { conversations } from "./conversations.js";
import { devices } from "./devices.js";
import { notices, notify } from "./dialogs.js";
import { h } from "./dom.js";
import { inbox } from "./inbox.js";
import { memory } from "./memory.js";
import { pack } from "./pack.js";
import { tick } from "./parts.js";
import { showKeys, sidebar, toggleTheme, VIEWS } from "./sidebar.js";
import { guard, takeToken } from "./signin.js";
import { Cause, changed, go, here, known, serial } from "./state.js";
import { tidy } from "./tidy.js";
import { told } from "./told.js";
import { newRecord } from "./writing.js";

/** @import { View } from "./types.js" */

/** The least time between two readings of a store that keeps changing, in milliseconds. */
const CALM = 400;

/** @type {Map<string, View>} */
const views = new Map(Object.entries({
  memory: memory(), inbox: inbox(), conflicts: conflicts(), pack: pack(), devices: devices(), told: told(), conversations: conversations(), tidy: tidy(), bin: bin(),
}));
const view = () => views.get(here().view) ?? [...views.values()][0];
const side = sidebar();
const main = h("main", { tabindex: -1 });
const app = h("div", "app", side.el, main);
const away = h("p", { class: "away", role: "alert", hidden: true }, "engrim does not answer, so what you see may be out of date. Is it still running?");
document.body.replaceChildren(away, notices);

/** The view and the project that are shown. */
let entered = "";

/** @param {number} cause */
async function render(cause) {
  const place = `${here().view} ${here().project}`;
  if (place !== entered) [entered, cause] = [place, Cause.entered];
  side.update(cause);
  if (main.firstChild !== view().el) {
    main.replaceChildren(view().el);
    main.scrollTop = 0;
  }
  if (cause === Cause.beat && view().costly) return;
  await view().refresh(cause).catch((error) => {
    if (cause === Cause.entered) entered = ""; // what it shows may be another project's
    throw error;
  });
}

/** @type {string | undefined} The project that the overview is of. */
let counted;

const reload = serial(async (cause) => {
  counted = here().project;
  known.overview = await get("overview", { project: counted });
  if (!app.isConnected) document.body.prepend(app);
  const { project, counts } = known.overview;
  // A fresh page starts in the project where the command was run, if that has any memory.
  if (!location.hash) go({ project: counts.some((c) => c.project === project) ? project : "" }, true);
  // A slow view must not hold up the next reading of the rest.
  else render(cause).catch(complain);
});

const keepUp = serial(async (cause) => {
  await reload(cause).catch(complain);
  await new Promise((resolve) => setTimeout(resolve, CALM));
});

/** @param {Error} error A reading's. The banner and the form for signing in speak for themselves. */
function complain(error) {
  if (!(error instanceof Refusal)) throw error;
  if (!refused(error, 0, 401)) notify(error.message, "bad");
}

addEventListener("changed", (event) => {
  const cause = /** @type {CustomEvent<number>} */ (event).detail;
  if (cause >= Cause.wrote) reload(cause).catch(complain);
  else keepUp(cause);
});
addEventListener("hashchange", () => {
  if (takeToken()) return changed(Cause.news);
  if (counted !== here().project) changed(Cause.beat);
  if (app.isConnected) render(Cause.moved).catch(complain);
});
addEventListener("link", () => {
  away.hidden = link.answering;
  if (!link.signedIn) app.remove();
});
addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof Refusal) event.preventDefault();
  notify(event.reason.message, "bad");
});

/** @type {Record<string, () => void>} */
const keys = {
  ...Object.fromEntries(VIEWS.map(([name], i) => [i + 1, () => go({ view: name })])),
  "/": () => {
    go({ view: "memory", id: "" }, here().view === "memory");
    main.querySelector("input")?.select();
  },
  n: newRecord, t: toggleTheme, u: () => release(), "?": showKeys,
};

addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented || !app.isConnected || document.querySelector("dialog[open]")) return;
  if (target instanceof HTMLElement && target.matches("input:not([type=checkbox]), textarea, select")) {
    if (key === "Escape") target.blur();
    return;
  }
  const moves = ["j", "k", "ArrowDown", "ArrowUp"].includes(key);
  const scrolls = key.startsWith("Arrow") && target instanceof Element && target.closest(".pane");
  const action = view().keys?.[key] ?? keys[key];
  // A key that is held down must not approve one card after another.
  if (!action || scrolls || (event.repeat && !moves)) return;
  event.preventDefault();
  action();
});

guard();
takeToken();
changed(Cause.news);
setInterval(tick, 20_000);
follow();
