// Past conversations: searching them, reading one, keeping a part as a record, and deleting one.

import { find, get, SLOW, write } from "./api.js";
import { ask, ifUnchanged, notify } from "./dialogs.js";
import { button, h, keyed, press } from "./dom.js";
import { capital, empty, facts, plural, projectName, section, when } from "./parts.js";
import { row, split, topBar } from "./split.js";
import { Cause, conversationKey, go, here, serial } from "./state.js";
import { compose } from "./writing.js";

/** @import { Child } from "./dom.js" */
/** @import { Conversation, Transcript, Turn, View } from "./types.js" */

const PAGE = 50;

/** The longest text that is offered as a summary, in characters. The rest goes to the detail. */
const SUMMARY = 300;

/** @param {Conversation} c */
const keyOf = (c) => conversationKey(c.project, c.id);

/** @param {string} text @param {string[]} parts @param {"mark" | "ins"} tag @returns {Child} The text, with those parts marked in any case. */
function marked(text, parts, tag) {
  const pattern = parts.filter(Boolean).map((part) => part.replaceAll(/[$()*+.?[\\\]^{|}]/g, String.raw`\$&`)).join("|");
  return pattern ? text.split(new RegExp(`(${pattern})`, "i")).map((piece, i) => (i % 2 ? h(tag, "", piece) : piece)) : text;
}

const sought = () => here().q.split(/\s+/).filter((word) => word.length > 2 || /\P{ASCII}/u.test(word));

/** @param {Conversation} c */
const conversationRow = (c) => row(keyOf(c), "active",
  h("p", { class: "summary", dir: "auto" }, c.title || "(Its start has been forgotten)"),
  c.match && h("p", { class: "match", dir: "auto" }, marked(c.match.text, sought(), "mark")),
  h("div", "meta", facts(c.agent, !here().project && projectName(c.project), plural(c.turns, "turn"), when(c.last))));

/** @param {Conversation} c @param {Turn} turn @param {Element} within What is selected there is kept, or else what the turn settled. */
function keep(c, turn, within) {
  const selection = getSelection();
  const selected = selection && within.contains(selection.anchorNode) && within.contains(selection.focusNode) && String(selection).trim();
  const text = selected || turn.settled?.join(" ") || turn.text;
  const long = text.length > SUMMARY || text.includes("\n");
  const summary = long ? (text.match(/^.+?[.!?。](?=\s|$)|^.+/)?.[0] ?? "") : text;
  const start = { summary: summary.length > SUMMARY ? "" : summary, detail: long ? text : "" };
  compose({ title: "Keep this as a record", project: c.project, start, from: { evidence: [...new Set([turn.uid, turn.passage ?? turn.uid])], at: turn.ts } });
}

/** @param {Conversation} c @param {Turn} turn */
function turnOf(c, turn) {
  const text = h("p", { class: "said", dir: "auto" }, here().q ? marked(turn.text, sought(), "mark") : marked(turn.text, turn.settled ?? [], "ins"));
  return h("li", { class: `turn ${turn.role === "user" ? "user" : ""}`, "data-key": turn.uid },
    h("header", "", facts(h("strong", "", turn.role === "user" ? "You" : c.agent || capital(turn.role)), when(turn.ts)),
      turn.text && button("Keep as a record", () => keep(c, turn, text), { style: "quiet", key: `keep ${turn.uid}` })),
    turn.text ? text : h("p", "muted", "What this said has been forgotten."));
}

/** @param {Conversation} c */
function erase(c) {
  const note = h("p", "muted", `Its ${plural(c.turns, "turn")} will be erased for good, here and on your other machines, with the proposals that came of it. Records stay, and so does the agent's own transcript.`);
  ask({ title: "Delete this conversation?", verb: "Delete", danger: true }, [h("p", "cited", c.title), note], async () => {
    /** @type {{citing: number[]} | null} */
    const done = await ifUnchanged(write("DELETE", `conversations/${encodeURIComponent(c.id)}`, { project: c.project, version: c.version, agent: "user" }, SLOW));
    if (done) notify(done.citing.length > 0 ? `Deleted. ${plural(done.citing.length, "record that cites it stays", "records that cite it stay")}.` : "Deleted.");
  });
}

/** @param {Transcript} page */
function transcript({ conversation: c, turns, earlier, later }) {
  /** @param {string} label @param {string} [turn] */
  const pager = (label, turn) => turn && button(label, () => go({ id: keyOf(c), turn }));
  return h("article", "record",
    topBar("All conversations", button("Delete", () => erase(c), { shortcut: "x" })),
    h("div", "eyebrow", facts(c.agent, projectName(c.project), plural(c.turns, "turn"), when(c.last))),
    h("h2", { class: "title", dir: "auto" }, c.title),
    !here().q && turns.some((turn) => turn.settled) && h("p", "muted small", h("ins", "", "Marked"), " is what agents may be quoted, where no record answers."),
    section("Turns", pager("Earlier turns", earlier), h("ol", "turns", turns.map((turn) => turnOf(c, turn))), pager("Later turns", later)));
}

const nothing = () => (here().q ? empty("search", "Nothing matches", "Try other words, or another project.")
  : empty("conversations", "No conversations yet", "They are logged as your agents work, unless the project's capture is off. `engrim bootstrap` reads their earlier ones."));

const gone = () => empty("conversations", "This conversation is gone", "It was deleted, or is not in this machine's log.", button("Back to the list", () => go({ id: "" })));

/** @returns {View} */
export function conversations() {
  /** @type {Conversation[]} */
  let rows = [];
  let [selection, limit, landed] = ["", PAGE, ""];
  const view = split({ label: "Conversations", placeholder: "Search what was said", loaded: () => loadList() });
  const more = button("Show earlier ones", () => {
    limit += PAGE;
    return loadList(Cause.wrote);
  });
  view.end.before(more);

  const loadList = serial(async (cause) => {
    const { project, q } = here();
    const fresh = selection !== JSON.stringify([project, q]);
    if (here().view !== "conversations" || (!fresh && cause === Cause.moved)) return;
    if (fresh) limit = PAGE;
    /** @type {{conversations: Conversation[], more: boolean}} */
    const page = await get("conversations", { project, q, limit }, SLOW);
    [rows, selection, more.hidden] = [page.conversations, JSON.stringify([project, q]), !page.more];
    view.showRows({ fresh, asked: cause >= Cause.wrote, nothing }, [rows, selection], () => page.conversations.map(conversationRow));
  });

  const loadOpen = serial(async (cause) => {
    const key = view.current();
    if (here().view !== "conversations") return;
    const named = new URLSearchParams(key);
    const turn = here().turn || rows.find((c) => keyOf(c) === key)?.match?.uid;
    /** @type {Transcript | null} */
    const page = key ? await find(`conversations/${encodeURIComponent(named.get("session") ?? "")}`, { project: named.get("project") ?? "", turn }) : null;
    if (key !== view.current()) return;
    const moved = landed !== `${key} ${turn}`;
    view.showOpen(key, moved ? Cause.entered : cause, [page, selection], () => (page ? transcript(page) : key && gone()));
    const at = turn && page?.turns.find((one) => one.uid.startsWith(turn));
    if (moved && at) keyed(view.pane, at.uid)?.scrollIntoView({ block: "center" });
    landed = `${key} ${turn}`;
  });

  return {
    el: view.el, costly: true,
    async refresh(cause) {
      view.follow(cause);
      await loadList(cause);
      await loadOpen(cause);
    },
    keys: { ...view.keys, ...press(view.inSight, "x") },
  };
}
