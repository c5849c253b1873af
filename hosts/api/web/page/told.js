// What agents on this machine were told lately, and why.

import { get } from "./api.js";
import { drawCalmly } from "./calm.js";
import { button, h } from "./dom.js";
import { badge, empty, facts, heading, plural, projectName, prose, typeMark, when, why } from "./parts.js";
import { Cause, conversationKey, here, href, recordHref, serial } from "./state.js";
import { compose, correct } from "./writing.js";

/** @import { Child } from "./dom.js" */
/** @import { Given, Passage, Telling, View } from "./types.js" */

const PAGE = 30;

/** @param {string} project @param {string} session @param {string} turn */
const conversationHref = (project, session, turn) => href({ view: "conversations", id: conversationKey(project, session), turn });

/** @param {Child} what @param {Child} about @param {string} key @param {() => unknown} mend */
const line = (what, about, key, mend) => h("li", "given", h("div", "", what, h("div", "meta", about)), button("This was wrong", mend, { style: "quiet", key }));

/** @param {Given} g @param {string} key */
function given({ said, reason, record: r }, key) {
  return line(h("a", { href: recordHref(r.uid), dir: "auto" }, prose(said)),
    [facts(typeMark(r.type), why(reason)), r.status !== "active" ? badge(`${r.status} since`, "warn") : said !== r.summary && badge("corrected since", "good")],
    `${key} ${r.uid}`, () => correct(r));
}

/** @param {Passage} p @param {string} key */
function quoted(p, key) {
  const words = () => p.quotes.map((q) => h("p", { dir: "auto" }, h("span", "muted", `${q.by}: `), q.text));
  const from = p.source === "git" ? `commit ${p.session.slice(0, 8)}` : h("a", { href: conversationHref(p.project, p.session, p.receipt) }, "an earlier conversation");
  // A record that cites a passage is told in its place.
  const above = [h("div", "cited", words()), h("p", "muted", "Agents will be told your record, and no longer this passage.")];
  return line(h("blockquote", "", words()), facts(["Quoted from ", from], when(p.date), "since no record answered"), `${key} ${p.receipt}`,
    () => compose({ title: "Say what holds instead", project: p.project, above, from: { evidence: [p.receipt] } }));
}

/** @param {Telling} t */
function occasion(t) {
  if (t.when === "start") return t.subagent ? "A subagent started" : "A conversation started";
  if (t.when === "file") return t.files ? ["Opened ", prose(t.files.map((file) => `\`${file}\``).join(", "))] : "Opened a file";
  return t.prompt && t.turn ? h("a", { href: conversationHref(t.project, t.session, t.turn) }, `“${t.prompt}”`) : h("span", "muted", "A prompt that is not in the log");
}

/** @param {Telling} t */
function telling(t) {
  const key = `${t.ts} ${t.session}`;
  const lines = h("ul", "", t.records.map((g) => given(g, key)), t.passages.map((p) => quoted(p, key)));
  return h("section", "card telling",
    h("div", "eyebrow", facts(h("strong", "", t.agent), t.subagent && "subagent", !here().project && projectName(t.project), when(t.ts))),
    h("h2", { dir: "auto" }, occasion(t)),
    t.when === "start" && lines.childElementCount > 3 ? h("details", { "data-key": key }, h("summary", "", plural(lines.childElementCount, "record")), lines) : lines,
    t.erased > 0 && h("p", "muted", `It was also told ${t.erased} that ${t.erased === 1 ? "has" : "have"} been forgotten or deleted since.`));
}

/** @returns {View} */
export function told() {
  let limit = PAGE;
  const list = h("div", "cards");
  const refresh = serial(async (cause) => {
    if (cause === Cause.entered) limit = PAGE;
    /** @type {{tellings: Telling[]}} */
    const { tellings } = await get("told", { project: here().project, limit });
    const earlier = () => {
      limit += PAGE;
      return refresh(Cause.wrote);
    };
    drawCalmly(list, cause >= Cause.wrote, [tellings, here().project], () => [
      tellings.map(telling),
      tellings.length >= limit && button("Show earlier ones", earlier),
      tellings.length === 0 && empty("told", "Agents were told nothing lately", "Once `engrim setup` has wired up an agent, what it is told at a start, a prompt or a file shows here."),
    ]);
  });
  return { el: h("div", "sheet", heading("Told", "The records and passages that agents on this machine were given in the last two weeks, and why."), list), refresh };
}
