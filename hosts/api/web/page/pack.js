// The exact text that the hooks give an agent, and how it spends its budget.

import { request } from "./api.js";
import { drawCalmly } from "./calm.js";
import { field, notify } from "./dialogs.js";
import { button, draw, h } from "./dom.js";
import { badge, heading, plural, projectName, prose, typeMark, why } from "./parts.js";
import { Cause, oneProject, recordHref, serial, withCode } from "./state.js";

/** @import { Pack, PackPart, View } from "./types.js" */

/** What a hook allows itself, in bytes. */
const HOST_CAP = 10_000;

/** @param {PackPart} part */
function meter({ chars, budget, choices }) {
  const bar = h("div", { class: "meter", role: "meter", "aria-label": "Budget used", "aria-valuenow": chars, "aria-valuemax": budget });
  const shown = choices.filter((c) => c.shown);
  const framing = { type: "", summary: "Title and notes", cost: chars - shown.reduce((sum, c) => sum + c.cost, 0) };
  for (const { type, summary, cost } of [framing, ...shown].filter((c) => c.cost > 0)) {
    const share = h("span", { "data-type": type, title: `${summary} (${plural(cost, "character")})` });
    share.style.width = `${(100 * cost) / budget}%`;
    bar.append(share);
  }
  return bar;
}

/** @param {string} title @param {string} text All that the hook gives. @param {PackPart} part Its records. @param {string} whenEmpty */
function packPart(title, text, part, whenEmpty) {
  const [bytes, quoted] = [new TextEncoder().encode(text).length, [...text].length - part.chars];
  const size = [
    `${part.chars.toLocaleString()} of ${plural(part.budget, "character")}`,
    quoted > 0 && `${quoted.toLocaleString()} more for passages`,
    bytes > HOST_CAP / 2 && `${bytes.toLocaleString()} of the ${HOST_CAP.toLocaleString()} bytes that an agent takes`,
    part.left_out > 0 && `no room for ${plural(part.left_out, "record")}`,
  ];
  return h("section", "card part",
    h("header", "", h("h2", "", title), h("span", "muted", size.filter(Boolean).join(" · "))),
    meter(part),
    text ? h("pre", "", text) : h("p", "muted", whenEmpty),
    part.choices.length > 0 && h("details", { "data-key": title }, h("summary", "", "Why these records"),
      part.choices.map((c) => h("a", { class: "choice", href: recordHref(c.uid) },
        typeMark(c.type), h("span", "summary", prose(c.summary)), h("span", "muted", why(c.reason)), c.shown ? h("span", "cost", String(c.cost)) : badge("left out", "warn")))),
  );
}

/** @returns {View} */
export function pack() {
  const prompt = h("textarea", { rows: 2, placeholder: "Type what you would ask your agent", dir: "auto" });
  const file = h("input", { placeholder: "A path from the project's root, such as src/cart.ts", spellcheck: "false" });
  /** @param {number} value */
  const budgetField = (value) => h("input", { type: "number", min: 0, max: 1_000_000, value, placeholder: value });
  /** @param {HTMLInputElement} input */
  const chars = (input) => Number(input.value && input.validity.valid ? input.value : input.placeholder);
  const [budget, promptBudget] = [budgetField(4000), budgetField(600)];
  const [intro, parts] = [h("div", ""), h("div", "cards")];
  let text = "";

  const refresh = serial(async (cause) => {
    const [asked, path] = [prompt.value.trim(), file.value.trim()];
    // One request for each hook, as an agent makes them.
    /** @param {object} part @returns {Promise<Pack>} */
    const hook = (part) => request("POST", "pack", { project: withCode(oneProject()), preview: true, hook: true, max_bytes: HOST_CAP, budget: 0, ...part });
    const [start, atPrompt, atFile] = await Promise.all([
      hook({ budget: chars(budget) }), asked ? hook({ prompt: asked, prompt_budget: chars(promptBudget) }) : null, path ? hook({ files: [path] }) : null,
    ]);
    text = [start, atPrompt, atFile].flatMap((p) => p?.text || []).join("\n\n");
    draw(intro, start.project, () => heading("Pack", `Exactly what an agent in \`${projectName(start.project)}\` would be told now.`));
    drawCalmly(parts, cause >= Cause.wrote, [start, atPrompt, atFile], () => [
      atPrompt && packPart("With this prompt", atPrompt.text, atPrompt.prompt, "Nothing bears on it closely enough, so nothing is added."),
      atFile?.files && packPart("When it opens this file", atFile.text, atFile.files, "No record is about that file, or this machine has no checkout of the project."),
      packPart("When a conversation starts", start.text, start.start, "Nothing: the project has no active record, or there is no room."),
    ]);
  });
  const copy = button("Copy", () => navigator.clipboard.writeText(text).then(() => notify("Copied.")));
  const controls = h("div", { class: "controls", input: () => refresh(Cause.wrote) },
    field("Prompt", prompt), field("File", file),
    h("div", "fields", field("Start budget", budget, "characters"), field("Prompt budget", promptBudget, "characters"), copy));
  return { el: h("div", "sheet", intro, controls, parts), refresh, keys: { "/": () => prompt.focus() } };
}
