// What a person can do to a record. Each write names the version that was shown.

import { find, SLOW, write } from "./api.js";
import { ask, field, ifUnchanged, notify, report } from "./dialogs.js";
import { button, h } from "./dom.js";
import { editor, valuesOf } from "./editor.js";
import { plural } from "./parts.js";
import { go, here, known, oneProject, withCode } from "./state.js";
import { GLOBAL } from "./types.js";

/** @import { Child } from "./dom.js" */
/** @import { Subject, Values } from "./editor.js" */
/** @import { Dossier, Memory, Written } from "./types.js" */

/** @param {string} project The arguments of every write to it. */
export const byUser = (project) => ({ project: withCode(project), agent: "user" });

/** @param {string} uid @param {string} project @returns {Promise<Dossier | null>} */
export const dossierOf = (uid, project) => find(`records/${encodeURIComponent(uid)}`, { project: withCode(project) });

/** @param {Dossier} shown @param {object} fields @param {string} done */
async function patch({ record: r, version }, fields, done) {
  report(done, await write("PATCH", `records/${r.uid}`, { ...fields, version, ...byUser(r.project) }));
}

/** @param {Dossier} shown @param {object} fields @param {string} done */
export const change = (shown, fields, done) => ifUnchanged(patch(shown, fields, done));

/** @param {Dossier} shown @param {() => void} [done] */
export function archive(shown, done) {
  const reason = h("input", { required: true, autofocus: true });
  const cited = h("p", "cited", shown.record.summary);
  const note = h("p", "muted", "Agents will no longer be told this. You can restore it.");
  ask({ title: "Archive this record", verb: "Archive" }, [cited, note, field("Reason", reason)], async () => {
    await patch(shown, { status: "archived", reason: reason.value }, "Archived").catch(async (error) => {
      const now = await dossierOf(shown.record.uid, shown.record.project);
      if (!now) throw new Error("This record has been forgotten meanwhile.");
      if (now.version === shown.version) throw error;
      [shown, cited.textContent] = [now, [now.record.summary, now.record.detail].join("\n").trim()];
      throw new Error(`This record has changed meanwhile. It is ${now.record.status}, and reads as above. Archive it all the same?`);
    });
    done?.();
  });
}

/** @param {Dossier} shown */
export function forget({ record: r, version }) {
  const whose = r.space === "personal" ? "all your machines" : `every machine of the team ${r.space}`;
  const note = h("p", "muted", `It is erased with its history, here and on ${whose}. For 14 days you can restore it from the bin.`);
  ask({ title: "Forget this record?", verb: "Forget", danger: true }, [h("p", "cited", r.summary), note], async () => {
    /** @type {{events: number, backups: string[], copies: string[], exports: string[]} | null} */
    const left = await ifUnchanged(write("DELETE", `records/${r.uid}`, { version, agent: "user" }, SLOW));
    if (!left) return;
    const copies = left.copies.map((uid) => `record ${uid.slice(0, 8)}`);
    const holders = [left.events > 0 && `${plural(left.events, "turn")} of the log`, ...copies, ...left.backups, ...left.exports].filter(Boolean);
    notify(holders.length > 0 ? `Forgotten. Its text is still in ${holders.join(", ")}.` : "Forgotten.");
  });
}

/**
 * @param {() => object} more The arguments beside the form's.
 * @param {(written: Written) => void} [done]
 * @returns {Subject} A record to add. However often that is tried, there is one.
 */
function unwritten(more, done) {
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  /** @type {Set<string>} */
  const tried = new Set();
  return {
    verb: "Add",
    async save(fields) {
      tried.add(JSON.stringify(fields));
      /** @type {Written} */
      const written = await write("POST", "records", { ...fields, ...more(), key, all_branches: true });
      done?.(written);
      if (!written.repeated || tried.size === 1) return report("Added", written);
      // An earlier try got through, and it may have had other text.
      return subjectOf(written.record);
    },
  };
}

/** @param {Memory} r @param {string} fate @returns {Subject} A new record in the place of one that is gone, for no more readers than that had. */
export function inPlaceOf(r, fate) {
  const subject = unwritten(() => ({ ...byUser(r.project), private: r.space === "personal" }));
  return { ...subject, verb: "Add as a new record", news: `This was ${fate} elsewhere while you were editing. Your text is still here.` };
}

/** @param {Memory} r @returns {Promise<Subject>} That record as it stands now. */
export async function subjectOf(r) {
  const now = await dossierOf(r.uid, r.project);
  if (!now) return inPlaceOf(r, "forgotten");
  return now.record.status === "declined" && r.status !== "declined" ? inPlaceOf(r, "rejected") : stored(now);
}

/** @param {Dossier} shown @returns {Subject} */
function stored(shown) {
  return {
    verb: "Save", values: valuesOf(shown.record), version: shown.version,
    save: async (fields) => void (Object.keys(fields).length > 0 && (await patch(shown, fields, "Saved"))),
    again: () => subjectOf(shown.record),
  };
}

/** @param {Dossier} shown */
export const edit = (shown) => editor({ title: "Edit record" }, stored(shown));

/** @param {Memory} r One that an agent was told, and should not have been. */
export async function correct(r) {
  const now = await dossierOf(r.uid, r.project);
  if (!now) return notify("That record has been forgotten.");
  const active = now.record.status === "active";
  const above = h("p", "muted", active ? "Agents that were told it get the correction with their next prompt." : `It is ${now.record.status} already, so agents are no longer told it.`);
  const el = editor({ title: "Correct this record", above, aside: active && button("Archive it instead", () => archive(now, () => el.close()), { style: "quiet" }) }, stored(now));
}

/**
 * @param {{title: string, project: string, start?: Values, above?: Child, from?: object, done?: (written: Written) => void}} draft From has the evidence and the date.
 */
export function compose({ title, project, start, above, from, done }) {
  const where = h("input", { value: project, required: true, list: "projects" });
  const keep = h("input", { type: "checkbox" });
  const names = [...new Set([GLOBAL, ...known.overview.counts.map((c) => c.project)])];
  const inTeam = Object.keys(known.overview.me).length > 1;
  const place = h("fieldset", "", inTeam && h("label", "tick", keep, "Keep it private, even if the project is shared with a team"),
    field("Project", where), h("datalist", { id: "projects" }, names.map((name) => h("option", { value: name }))));
  const subject = unwritten(() => ({ ...from, ...byUser(where.value), private: keep.checked }), done);
  editor({ title, start, above, below: place }, {
    ...subject,
    // A try that got no answer may have put it there already.
    save: (fields) => subject.save(fields).catch((error) => {
      place.disabled ||= error.status === 0;
      throw error;
    }),
  });
}

export function newRecord() {
  compose({ title: "New record", project: oneProject(), start: { type: here().type || "decision" }, done: ({ record }) => go({ view: "memory", id: record.uid, q: "" }) });
}
