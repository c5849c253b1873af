// Duplicates, contradictions and records whose code has gone, each with its remedies.

import { get, SLOW, write } from "./api.js";
import { cards, countOf } from "./cards.js";
import { notify } from "./dialogs.js";
import { button, draw, h } from "./dom.js";
import { authorOf, badge, capital, empty, facts, heading, plural, projectName, prose, typeMark, when } from "./parts.js";
import { here, oneProject, recordHref, withCode } from "./state.js";
import { byUser } from "./writing.js";

/** @import { Child } from "./dom.js" */
/** @import { Finding, Memory, View } from "./types.js" */

const AT_ONCE = 100;

/** @param {Memory} r */
const subject = (r) => h("div", "subject",
  h("a", { href: recordHref(r.uid), dir: "auto" }, h("code", "", `#${r.id}`), " ", prose(r.summary)),
  r.detail && h("p", { class: "detail", dir: "auto" }, prose(r.detail)),
  facts(typeMark(r.type), authorOf(r), r.space !== "personal" && `shared with ${r.space}`, r.pinned && "pinned", when(r.ts)));

async function read() {
  /** @type {{findings: Finding[]}} */
  const { findings } = await get("tidy", { project: withCode(oneProject()) }, SLOW);
  const found = findings.filter((f) => f.cause !== "conflict"); // those have a view of their own
  return { items: found.slice(0, AT_ONCE), count: countOf(AT_ONCE, found.length, "finding") };
}

/** @returns {View} */
export function tidy() {
  /** @param {[Finding, number][]} choices Each with the place of its remedy. */
  async function mend(choices) {
    const remedies = choices.map(([f, i]) => f.remedies[i].id);
    /** @type {{applied: string[], refused: Record<string, string>}} */
    const { applied, refused } = await write("POST", "tidy", { remedies, ...byUser(oneProject()) }, SLOW);
    for (const [f, i] of choices) if (applied.includes(f.remedies[i].id)) column.settle(f, `Done: ${f.remedies[i].does}`);
    const reasons = Object.values(refused);
    if (reasons.length === 0) notify(`Tidied ${plural(applied.length, "finding")}.`);
    else notify(`Tidied ${applied.length}, and left ${reasons.length}: ${reasons[0].split(";")[0]}.`, "bad");
  }

  /** @param {Finding} f @returns {Child} */
  const build = (f) => [
    h("div", "eyebrow", badge(f.kind, "warn"), h("span", "", prose(capital(f.note)))),
    f.records.map(subject),
    h("div", "actions", f.remedies.map((r, i) => button(capital(r.does), () => mend([[f, i]]), { style: `long ${i === 0 ? "primary" : ""}`, shortcut: "abc"[i] }))),
  ];

  /** @type {ReturnType<typeof cards<Finding>>} */
  const column = cards({
    read, key: (f) => `${f.kind} ${f.records.map((r) => r.uid).toSorted()}`, build, gone: "This has been settled.", shortcuts: ["a", "b", "c"],
    none: () => empty("check", `Nothing to tidy in ${projectName(oneProject())}`, "No record repeats or contradicts another, and none names code that is gone."),
    bulk: [{ verb: "Apply remedies", line: (f) => `${capital(f.remedies[0].does)}: ${f.records[0].summary}`, run: (all) => mend(all.map((f) => [f, 0])) }],
  });

  const intro = h("div", "");
  return {
    el: h("div", "sheet", intro, column.el), keys: column.keys, costly: true,
    refresh(cause) {
      const others = here().project ? "" : " Choose another project to look there.";
      draw(intro, [oneProject(), others], () => heading("Tidy", `What seems amiss in \`${projectName(oneProject())}\`. These are guesses, so nothing changes until you say so.${others}`));
      return column.refresh(cause);
    },
  };
}
