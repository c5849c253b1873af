// One record: its text, what can be done to it, its code, its evidence, its links and its timeline.

import { button, h } from "./dom.js";
import { agentOf, authorOf, badge, capital, citations, codeBadge, difference, facts, fieldName, listOf, projectName, prose, recordLink, section, shortUid, signer, typeMark, when } from "./parts.js";
import { topBar } from "./split.js";
import { href } from "./state.js";
import { archive, change, edit, forget } from "./writing.js";

/** @import { Child } from "./dom.js" */
/** @import { Dossier, Edge, Memory, Version } from "./types.js" */

/** @param {Dossier} shown */
function actions(shown) {
  const r = shown.record;
  const active = r.status === "active";
  const restorable = ["archived", "done", "superseded", "expired"].includes(r.status);
  const restored = r.status === "expired" ? { status: "active", expires: "never" } : { status: "active" };
  return topBar("All records",
    button("Edit", () => edit(shown), { shortcut: "e" }),
    active && button(r.pinned ? "Unpin" : "Pin", () => change(shown, { pin: !r.pinned }, r.pinned ? "Unpinned" : "Pinned"), { shortcut: "p", key: "pin" }),
    active && r.type === "loop" && button("Done", () => change(shown, { status: "done" }, "Marked as done"), { shortcut: "d" }),
    active && button("Archive", () => archive(shown), { shortcut: "a" }),
    restorable && button("Restore", () => change(shown, restored, "Restored"), { shortcut: "r" }),
    button("Forget", () => forget(shown), { shortcut: "x", style: "quiet" }),
  );
}

/** @param {Dossier} shown The files that it is about, and what has become of the code that it names. */
function code(shown) {
  const { record: r, checkout } = shown;
  const files = [...new Set([...(r.paths ?? []), ...(checkout?.files ?? [])])];
  const note = r.code_note?.replace(/^doubtful: (.*); replace it, or confirm.*$/s, "$1");
  if (files.length === 0 && !note) return null;
  const doubtful = r.code === "gone" || r.code === "changed";
  const unchanged = r.status === "active" && checkout?.files.length && [badge("unchanged", "good"), "What it names is still there."];
  return section("Code",
    files.length > 0 && h("p", "files", files.map((file) => h("code", "", file))),
    h("p", "verdict", note ? [codeBadge(r), h("span", "", prose(`${capital(note)}.`))] : unchanged || null),
    doubtful && h("div", "actions", button("It still holds", () => change(shown, { confirm: true }, "Confirmed"))),
    h("p", "muted small", checkout ? `Checked in ${checkout.folder}${checkout.branch && `, on ${checkout.branch}`}.` : "This machine has no checkout of the project to check it against."));
}

/** @param {Edge} edge */
function relation({ relation: name, incoming }) {
  if (name === "supersedes") return incoming ? "Replaced by" : "Replaces";
  if (name === "overrides") return incoming ? "Overridden by" : "Overrides";
  return capital(name.replaceAll("-", " ")) + (incoming ? " this" : "");
}

/** @param {Version} v @param {Version | undefined} before @param {string} space */
function step(v, before, space) {
  const fields = v.changed.filter((name) => !["approval", "until", "head", "fork", "absents"].includes(name));
  let what = `Changed ${fields.map((name) => fieldName(name).toLowerCase()).join(", ")}`;
  if (!before) what = v.held ? "Proposed" : "Recorded";
  else if (v.changed.includes("status")) what = v.status === "active" ? "Restored" : capital(v.status);
  else if (fields.length === 0) what = "Reviewed";
  const detailChanged = before && v.changed.includes("detail");
  return h("li", "",
    h("div", "step", h("strong", "", what), facts(signer(v, space), when(v.ts)), v.lost && badge("lost to a concurrent edit", "warn"), v.held && badge(v.held, "warn")),
    v.changed.includes("summary") && h("p", "", difference(v.summary, before?.summary ?? v.summary, "ins")),
    v.changed.includes("reason") && v.reason && h("p", "", `Because: ${v.reason}`),
    detailChanged && h("details", { "data-key": v.op }, h("summary", "", "Detail"), h("p", "", difference(v.detail, before.detail, "ins"))),
  );
}

/** @param {Version[]} history @param {string} space */
function timeline(history, space) {
  /** @type {Version | undefined} The last version that counted. */
  let before;
  return h("ol", "timeline", history.map((v) => {
    const el = step(v, before, space);
    if (!v.held || !before) before = v;
    return el;
  }).toReversed());
}

/** @param {Memory} r */
function properties(r) {
  /** @type {[string, Child][]} */
  const rows = [
    ["Project", h("span", { title: r.project }, projectName(r.project))],
    ["Author", facts(authorOf(r), agentOf(r) && `through ${agentOf(r)}`, when(r.ts))],
    ["Shared with", r.space !== "personal" && r.space],
    ["Branch", r.branch && `${r.branch}, until that is merged`],
    ["Topic", r.topic],
    ["Tags", r.tags !== "[]" && listOf(r.tags).map((tag) => h("span", "tag", tag))],
    ["Links", listOf(r.links).filter((link) => !link.includes(":#")).join("\n")],
    ["Source", r.source],
    ["Expires", r.expires && when(r.expires)],
    ["Reason", r.reason],
  ];
  return h("dl", "properties", rows.map(([name, value]) => value && h("div", "", h("dt", "", name), h("dd", "", value))));
}

/** @param {Dossier} shown */
export function record(shown) {
  const { record: r, history, evidence, edges, conflicted } = shown;
  return h("article", "record",
    actions(shown),
    h("div", "eyebrow", typeMark(r.type), r.status !== "active" && badge(r.status, "warn"), r.pinned && badge("pinned"), h("code", { class: "uid", title: r.uid }, `#${shortUid(r.uid)}`)),
    h("h2", { dir: "auto" }, prose(r.summary)),
    r.detail && h("p", { class: "detail", dir: "auto" }, prose(r.detail)),
    conflicted && h("a", { class: "callout", href: href({ view: "conflicts" }) }, "Two machines changed this at once. Compare the versions."),
    r.pending && h("a", { class: "callout", href: href({ view: "inbox" }) }, r.status === "pending" ? "This waits in the inbox." : "A change to this waits in the inbox."),
    properties(r),
    code(shown),
    edges.length > 0 && section("Related", edges.map((edge) => recordLink(edge.record, relation(edge)))),
    section("Evidence", citations(evidence)),
    section("Timeline", timeline(history, r.space)),
  );
}
