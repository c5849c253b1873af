// The page's left edge: the views, the projects and the types.

import { link } from "./api.js";
import { drawCalmly, holding, release } from "./calm.js";
import { dialog } from "./dialogs.js";
import { button, draw, h, icon } from "./dom.js";
import { tally } from "./memory.js";
import { projectName, typeMark } from "./parts.js";
import { signOut } from "./signin.js";
import { Cause, go, here, href, known } from "./state.js";
import { GLOBAL } from "./types.js";

/** @import { Child, Icon } from "./dom.js" */

/** @type {[Icon, string][]} Each view's name, which is also its icon's, and its title. */
export const VIEWS = [
  ["memory", "Memory"], ["inbox", "Inbox"], ["conflicts", "Conflicts"], ["pack", "Pack"], ["devices", "Machines"],
  ["told", "Told"], ["conversations", "Conversations"], ["tidy", "Tidy"], ["bin", "Bin"],
];

const THEME = "engrim.theme";
const root = document.documentElement;
root.dataset.theme = localStorage.getItem(THEME) ?? "";

/** Switches between light and dark. Coming back to the system's choice follows the system again. */
export function toggleTheme() {
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  root.dataset.theme = root.dataset.theme === other ? "" : other;
  localStorage.setItem(THEME, root.dataset.theme);
}

export function showKeys() {
  const keys = [
    ["1 … 9", "Go to a view"], ["/", "Search"], ["j k", "Next, previous"], ["n", "New record"], ["e", "Edit"], ["p", "Pin or unpin"],
    ["a", "Archive, or approve"], ["r", "Restore, or reject"], ["d", "Mark a loop as done"], ["x", "Forget"], ["a b", "Pick a side, or a remedy"],
    ["s", "Select a card"], ["u", "Show what has changed"], ["↵", "Open the chosen row"],
    ["Ctrl ↵", "Save"], ["Esc", "Close, or clear"], ["t", "Light or dark"],
  ];
  const el = dialog("Keyboard",
    h("dl", "keys", keys.map(([names, what]) => h("div", "", h("dt", "", what), h("dd", "", names.split(" ").map((name) => h("kbd", "", name)))))),
    h("footer", "", button("Close", () => el.close())));
}

/** @param {string} key @param {string} to @param {boolean} current @param {Child} label @param {Child} [count] */
const item = (key, to, current, label, count) => h("a", { class: "item", href: to, "aria-current": current, "data-key": key }, label, count);

/** @param {number | undefined} n @param {string} style */
const number = (n, style = "") => (n ? h("span", `count ${style}`, n.toLocaleString()) : null);

/** @returns {[string, number][]} Each project with its active records, the global ones last. */
function projects() {
  const sums = new Map([here().project, known.overview.project].filter(Boolean).map((name) => [name, 0]));
  for (const c of known.overview.counts) sums.set(c.project, (sums.get(c.project) ?? 0) + (c.status === "active" ? c.count : 0));
  return [...sums].toSorted(([a], [b]) => Number(a === GLOBAL) - Number(b === GLOBAL) || a.localeCompare(b));
}

export function sidebar() {
  const [views, facets] = [h("nav", { class: "views", "aria-label": "Views" }), h("div", "facets")];
  /** @type {HTMLSelectElement} */
  const picker = h("select", { class: "picker", "aria-label": "Project", change: () => go({ project: picker.value, id: "" }) });
  const state = h("span", { class: "live", role: "status" }, "Connecting");
  const el = h("aside", "sidebar",
    h("div", "brand", h("img", { src: "icon.svg", alt: "" }), "engrim"), picker, views, facets,
    h("footer", "", state,
      h("button", { class: "tool", title: "Keyboard (?)", "aria-label": "Keyboard", click: showKeys }, icon("keys")),
      h("button", { class: "tool", title: "Light or dark (t)", "aria-label": "Light or dark", click: toggleTheme }, icon("theme")),
      h("button", { class: "tool", title: "Sign out", "aria-label": "Sign out", click: signOut }, icon("leave"))));

  function drawState() {
    const live = link.streaming && link.answering;
    const says = !link.answering ? "Offline" : !live ? "Reconnecting" : holding() ? "" : "Live";
    state.classList.toggle("on", says === "Live");
    draw(state, says, () => says || h("button", { class: "held", title: "Updates wait while the pointer is on what they would move (u)", click: () => release() }, "Show updates"));
  }
  addEventListener("link", drawState);
  addEventListener("held", drawState);

  /** @param {number} cause */
  function update(cause) {
    const { view, project, type } = here();
    const { inbox, conflicts, types } = known.overview;
    const [all, byType, data] = [projects(), tally("type"), [known.overview, { ...here(), id: "" }]];
    const waiting = new Map([["inbox", inbox], ["conflicts", conflicts]]);
    document.title = `${inbox + conflicts > 0 ? `(${inbox + conflicts}) ` : ""}${project ? `${projectName(project)} · ` : ""}engrim`;
    draw(views, data, () => VIEWS.map(([name, title]) =>
      item(name, href({ view: name, id: "" }), name === view, [icon(name), h("span", "name", title)], number(waiting.get(name), "waiting"))));
    draw(picker, [all, project], () => [["", "All projects"], ...all.map(([name]) => [name, projectName(name)])]
      .map(([value, label]) => h("option", { value, selected: value === project }, label)));
    drawCalmly(facets, cause === Cause.moved || cause >= Cause.wrote, data, () => [
      h("nav", { "aria-label": "Projects" }, h("h2", "", "Projects"),
        item("all", href({ project: "", id: "" }), !project, h("span", "name", "All projects"), number(all.reduce((sum, [, n]) => sum + n, 0))),
        all.map(([name, n]) => item(`project ${name}`, href({ project: name, id: "" }), name === project, h("span", { class: "name", title: name }, projectName(name)), number(n)))),
      view === "memory" && byType.size > 0 && h("nav", { "aria-label": "Types" }, h("h2", "", "Types"),
        [...new Set([...types, ...byType.keys()])].filter((t) => byType.has(t) || t === type)
          .map((t) => item(`type ${t}`, href({ type: t === type ? "" : t, id: "" }), t === type, typeMark(t), number(byType.get(t))))),
    ]);
  }
  return { el, update };
}
