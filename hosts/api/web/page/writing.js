// What a person can do to a record. Each write names the version that was shown.

import { find, get, refused, SLOW, write } from "./api.js";
import { ask, field, ifUnchanged, notify, report } from "./dialogs.js";
import { button, h } from "./dom.js";
import { editor, valuesOf } from "./editor.js";
import { plural, projectName, recordLink, shortUid } from "./parts.js";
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
      if (!refused(error, 404, 409)) throw error;
      const now = await dossierOf(shown.record.uid, shown.record.project);
      if (!now) throw new Error("This record has been forgotten meanwhile.");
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
    const copies = left.copies.map((uid) => `record ${shortUid(uid)}`);
    const holders = [left.events > 0 && `${plural(left.events, "turn")} of the log`, ...copies, ...left.backups, ...left.exports].filter(Boolean);
    notify(holders.length > 0 ? `Forgotten. Its text is still in ${holders.join(", ")}.` : "Forgotten.");
  });
}

/**
 * @param {() => string} project
 * @param {() => object} more The arguments beside the form's.
 * @param {(written: Written) => void} [done]
 * @returns {Subject} A record to add. However often that is tried, there is one.
 */
function unwritten(project, more, done) {
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  /** @type {Set<string>} */
  const tried = new Set();
  return {
    verb: "Add", project,
    async save(fields) {
      tried.add(JSON.stringify(fields));
      /** @type {Written} */
      const written = await write("POST", "records", { ...fields, ...more(), ...byUser(project()), key, all_branches: true });
      done?.(written);
      if (!written.repeated || tried.size === 1) return report("Added", written);
      // An earlier try got through, and it may have had other text.
      return subjectOf(written.record);
    },
  };
}

/** @param {Memory} r @param {string} fate @returns {Subject} A new record in the place of one that is gone. It is private, since that may be why. */
function inPlaceOf(r, fate) {
  return { ...unwritten(() => r.project, () => ({ private: true })), verb: "Add as a private record", news: `This was ${fate} elsewhere while you were editing. Your text is still here.` };
}

/** @param {Memory} r @returns {Promise<Subject>} That record as it stands now. */
export async function subjectOf(r) {
  const now = await dossierOf(r.uid, r.project);
  if (!now) return inPlaceOf(r, "forgotten or made private");
  const { status, space } = now.record;
  if (status === r.status && space === r.space) return stored(now);
  if (status === "declined") return inPlaceOf(r, "rejected");
  const effect = status === "active" ? `is in use now${space === "personal" ? "" : `, in the team ${space}`}` : `is ${status} now, so agents would not be told your change`;
  const preview = now.edges.filter((edge) => edge.relation === "supersedes" && edge.incoming).map((edge) => recordLink(edge.record, "Replaced by"));
  return { ...stored(now), preview, news: `This record ${effect}. Nothing of yours is saved yet.` };
}

/** @param {Dossier} shown @returns {Subject} */
function stored(shown) {
  return {
    verb: "Save", project: () => shown.record.project, values: valuesOf(shown.record), version: shown.version,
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
  const names = [...new Set([project, ...known.overview.counts.map((c) => c.project), GLOBAL])];
  const where = h("select", { change: () => showAudience() }, names.map((name) => h("option", { value: name }, projectName(name))));
  const [keep, audience] = [h("input", { type: "checkbox" }), h("span", "")];
  const choice = h("label", { class: "tick", hidden: Object.keys(known.overview.me).length < 2 }, keep, audience);
  async function showAudience() {
    const asked = where.value;
    audience.textContent = "Keep it private, even if the project is shared with a team.";
    /** @type {{team?: string} | null} */
    const about = await get("overview", { project: withCode(asked) }).catch(() => null);
    if (about && asked === where.value) audience.textContent = about.team ? `Keep it private. Otherwise it goes to the team ${about.team}.` : "Keep it private, should the project be shared later.";
  }
  const place = h("fieldset", "", field("Project", where), choice);
  const subject = unwritten(() => where.value, () => ({ ...from, private: keep.checked }), done);
  showAudience();
  editor({ title, start, above: [above, place] }, {
    ...subject,
    // A try that got no answer may have put it there already.
    save: (fields) => subject.save(fields).catch((error) => {
      place.disabled ||= refused(error, 0);
      throw error;
    }),
  });
}

export function newRecord() {
  compose({ title: "New record", project: oneProject(), start: { type: here().type || "decision" }, done: ({ record }) => go({ view: "memory", id: record.uid, q: "" }) });
}
