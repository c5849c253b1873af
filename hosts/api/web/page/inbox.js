// What agents and teammates propose, to approve, edit or reject, and the calls that are held.

import { get, Refusal, refused, write } from "./api.js";
import { cards, countOf } from "./cards.js";
import { notify, report } from "./dialogs.js";
import { button, h } from "./dom.js";
import { editor, valuesOf } from "./editor.js";
import { badge, citations, difference, empty, facts, fieldName, fieldOf, heading, listOf, plural, projectName, prose, recordLink, typeMark, when } from "./parts.js";
import { here } from "./state.js";
import { dossierOf, subjectOf } from "./writing.js";

/** @import { Child } from "./dom.js" */
/** @import { Subject } from "./editor.js" */
/** @import { Action, Memory, Proposal, View, Written } from "./types.js" */

/** @typedef {{proposals: Proposal[], total: number, actions: Action[]}} Waiting */

/** @param {Proposal | Action} item @returns {item is Proposal} */
const isProposal = (item) => "uid" in item;

/** @param {Proposal} p @param {"approve" | "reject"} verdict @param {object} [edit] @returns {Promise<Written>} */
function judge(p, verdict, edit) {
  return write("POST", `inbox/${p.uid}/${verdict}`, { version: p.version, ...(verdict === "approve" && { edit, replaces: p.replaces?.map((r) => r.uid) ?? [] }) }).catch(async (error) => {
    // To the page, one that has been decided is one that is no longer there.
    throw refused(error, 422) && !(await dossierOf(p.uid, ""))?.record.pending ? new Refusal(404, error.message) : error;
  });
}

/** @param {Memory} p @param {Memory} before @param {string[]} names */
function changes(p, before, names) {
  return names.map((name) => {
    const [was, now] = [fieldOf(before, name), fieldOf(p, name)];
    return was !== now && h("div", "change", h("span", "label", fieldName(name)),
      h("div", "", h("p", "before", difference(was, now, "del")), h("p", "", difference(now, was, "ins"))));
  });
}

/** Every field that says something to an agent, or decides when. */
const FIELDS = ["type", "status", "summary", "detail", "tags", "links", "paths", "topic", "pinned", "expires", "reason", "branch", "project"];

/** @param {Proposal} p Its evidence is read when it is asked for. */
function evidence(p) {
  const el = h("details", "", h("summary", "", `Evidence from ${plural(p.evidence?.length ?? 0, "turn")}`));
  el.addEventListener("toggle", async () => {
    const dossier = await dossierOf(p.uid, "");
    el.append(h("div", "", dossier && citations(dossier.evidence)));
  }, { once: true });
  return el;
}

/** @param {Proposal} p Who can read it once it is approved. */
function audience(p) {
  if (p.shares) return `Goes to the team ${p.destination}, which sees it only once you approve it. The evidence stays with you.`;
  if (p.destination !== "personal") return `The team ${p.destination} can read it already, and its agents are told it once it is approved.`;
  return `Stays with you alone (${p.private ? "private" : "personal"}).`;
}

/** @param {Proposal} p @param {Proposal} [before] What was shown of it earlier. @returns {Child[]} */
function proposal(p, before) {
  const labels = [...listOf(p.tags), ...listOf(p.links), ...(p.paths ?? [])];
  const since = before ? changes(p, before, FIELDS).filter(Boolean) : [];
  return [
    h("div", "eyebrow",
      facts(typeMark(p.type), projectName(p.project), p.by.length > 0 && `from ${p.by.join(", ")}`, p.topic && `on ${p.topic}`, p.branch && `for the branch ${p.branch}`,
        when(p.ts), p.expires && ["expires ", when(p.expires)]),
      p.current && badge("change"), p.pinned && badge("pinned", "warn")),
    h("h2", { dir: "auto" }, prose((p.current ?? p).summary)),
    p.current ? changes(p, p.current, [...new Set([...FIELDS, ...(p.changed ?? [])])]) : [
      p.detail && h("p", { class: "detail", dir: "auto" }, prose(p.detail)),
      labels.length > 0 && h("p", "", labels.map((label) => h("span", "tag", label))),
    ],
    since.length > 0 && h("div", "since", h("span", "label", "Since you last saw it"), since),
    p.replaces?.map((r) => recordLink(r, "Would replace")),
    p.evidence && evidence(p),
    !p.current && h("p", "muted", audience(p)),
  ];
}

/** @param {Proposal} p What approving it does, beside what the editor's fields show. @returns {Child} */
const effects = (p) => [
  p.current ? changes(p, p.current, FIELDS.filter((name) => !["summary", "detail"].includes(name))) : h("p", "muted", audience(p)),
  p.replaces?.map((r) => recordLink(r, "Would replace")),
];

/** @param {Proposal} p All that it proposes, in a few lines. */
function inBrief(p) {
  const { current } = p;
  const changed = current ? FIELDS.filter((name) => fieldOf(p, name) !== fieldOf(current, name)).map((name) => `${fieldName(name)} becomes: ${fieldOf(p, name) || "(nothing)"}`) : [p.detail];
  const replaced = p.replaces?.map((r) => `Replaces: ${r.summary}`) ?? [];
  return [current ? `Change “${current.summary}”` : p.summary, ...changed, ...replaced, p.destination !== "personal" && `For the team ${p.destination}`].filter(Boolean).join("\n");
}

/** @param {Action} a Something that an agent or a tool is waiting to do. @returns {Child[]} */
const action = (a) => [
  h("div", "eyebrow", facts(projectName(a.project), `from ${a.source}`, ["denied unless answered ", when(a.expires)]), badge("action", "warn")),
  h("h2", "", a.summary),
  a.detail && h("pre", "exact", a.detail),
];

/** @returns {View} */
export function inbox() {
  /** @param {Proposal} p @param {Proposal} onCard @returns {Subject} */
  function waiting(p, onCard) {
    return {
      verb: "Approve", project: () => p.project, values: valuesOf(p), version: [p.version, p.replaces?.map((r) => r.uid)].join(),
      async save(edit) {
        report("Approved", await judge(p, "approve", edit));
        column.settle(onCard, "Approved");
      },
      async again() {
        /** @type {Waiting} */
        const { proposals } = await get("inbox", { project: p.project, limit: 10_000 });
        const now = proposals.find((other) => other.uid === p.uid);
        if (!now) return { news: "This has been decided already. Saving changes the record as it stands.", ...(await subjectOf(p)) };
        return { ...waiting(now, onCard), news: "This proposal changed while you were editing. Read it above, then approve.", preview: h("div", "card", proposal(now, p)) };
      },
    };
  }

  /** @param {Proposal} p */
  const verdicts = (p) => h("div", "actions",
    button("Approve", () => column.decide(p, "Approved", judge(p, "approve")), { style: "primary", shortcut: "a" }),
    p.shares && button("Approve as private", () => column.decide(p, "Approved as private", judge(p, "approve", { private: true }))),
    button("Edit", () => editor({ title: "Edit and approve", above: effects(p) }, waiting(p, p)), { shortcut: "e" }),
    button("Reject", () => column.decide(p, "Rejected", judge(p, "reject")), { style: "quiet", shortcut: "r" }));

  /** @param {Action} a */
  function answers(a) {
    /** @param {boolean} allow */
    const answer = (allow) => async () => {
      const outcome = allow ? "Allowed once" : "Denied";
      if (await column.decide(a, outcome, write("POST", `actions/${a.id}`, { allow }))) notify(`${outcome}.`);
    };
    return h("div", "actions", button("Allow once", answer(true), { style: "primary" }), button("Deny", answer(false), { style: "quiet", shortcut: "r" }));
  }

  /** @param {string} verb @param {"approve" | "reject"} verdict @param {string} outcome @returns {import("./cards.js").Bulk<Proposal | Action>} */
  const inBulk = (verb, verdict, outcome) => ({
    verb, stoppable: true,
    line: (p) => (isProposal(p) ? inBrief(p) : p.summary),
    async run(items, stopped) {
      let [done, left] = [0, 0];
      // One after another, since the order decides which of two on a topic stands.
      await items.filter(isProposal).reduce(async (before, p) => {
        await before;
        if (stopped.aborted) return;
        if (await column.decide(p, outcome, judge(p, verdict))) done++;
        else left++;
      }, Promise.resolve());
      notify(`${outcome} ${done}.${left > 0 ? ` ${plural(left, "other was", "others were")} changed or decided meanwhile.` : ""}`, left > 0 ? "bad" : "");
    },
  });

  /** @type {Set<string>} */
  const announced = new Set();

  async function read() {
    /** @type {Waiting} */
    const { proposals, total, actions } = await get("inbox", { project: here().project });
    const held = plural(actions.length, "held call");
    if (actions.some((a) => !announced.has(a.id)) && total > 0) notify(`${held} to answer. Refresh puts ${actions.length === 1 ? "it" : "them"} first.`);
    for (const a of actions) announced.add(a.id);
    return { items: [...actions, ...proposals], count: (actions.length > 0 ? `${held} · ` : "") + countOf(proposals.length, total, "proposal") };
  }

  /** @type {ReturnType<typeof cards<Proposal | Action>>} */
  const column = cards({
    read,
    key: (item) => (isProposal(item) ? item.uid : item.id),
    build: (item, before) => (isProposal(item) ? [proposal(item, before && isProposal(before) ? before : undefined), verdicts(item)] : [action(item), answers(item)]),
    none: () => empty("check", "Nothing waits for you", "What agents propose, and what `engrim consolidate` distils from their conversations, arrives here."),
    gone: "This no longer waits.", shortcuts: ["a", "e", "r"],
    bulk: [inBulk("Approve", "approve", "Approved"), inBulk("Reject", "reject", "Rejected")], alone: (item) => !isProposal(item),
  });

  return { el: h("div", "sheet", heading("Inbox", "No agent is told any of this until you approve it."), column.el), refresh: column.refresh, keys: column.keys };
}
