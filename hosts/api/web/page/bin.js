// What was forgotten lately, to restore.

import { get, SLOW, write } from "./api.js";
import { cards, countOf } from "./cards.js";
import { report } from "./dialogs.js";
import { button, h } from "./dom.js";
import { badge, empty, facts, heading, projectName, prose, signer, typeMark, when } from "./parts.js";
import { here } from "./state.js";

/** @import { Binned, View, Written } from "./types.js" */

const AT_ONCE = 200;

async function read() {
  /** @type {{records: Binned[]}} */
  const { records } = await get("bin", { project: here().project }, SLOW);
  return { items: records.slice(0, AT_ONCE), count: countOf(AT_ONCE, records.length, "record") };
}

/** @returns {View} */
export function bin() {
  /** @param {Binned} r */
  async function restore(r) {
    /** @type {Written | null} */
    const written = await column.decide(r, "Restored", write("POST", `bin/${r.uid}/restore`, { agent: "user" }));
    if (written) report("Restored", written);
  }

  /** @type {ReturnType<typeof cards<Binned>>} */
  const column = cards({
    read, key: (r) => r.uid, gone: "This has left the bin.", shortcuts: ["r"],
    build: (r) => [
      h("div", "eyebrow",
        facts(typeMark(r.type), projectName(r.project), [`forgotten by ${signer({ author: r.forgotten_by, device: r.device ?? "" }, r.space)} `, when(r.forgotten_at)], ["erased ", when(r.kept_until)]),
        r.status !== "active" && badge(r.status)),
      h("h2", { dir: "auto" }, prose(r.summary)),
      h("div", "actions", button(r.space === "personal" ? "Restore" : `Restore for the team ${r.space}`, () => restore(r), { shortcut: "r" })),
    ],
    none: () => empty("bin", "The bin is empty", "A record that anyone forgets stays here for 14 days."),
  });
  const intro = heading("Bin", "Forgotten records lie here, encrypted, for 14 days. `engrim purge` erases them at once.");
  return { el: h("div", "sheet", intro, column.el), refresh: column.refresh, keys: column.keys, costly: true };
}
