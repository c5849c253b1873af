// The form for a record's text. Whatever happens to the record or the connection meanwhile, it keeps what was typed.

import { get, refused } from "./api.js";
import { ask, field } from "./dialogs.js";
import { button, fill, h } from "./dom.js";
import { capital, difference, fieldOf, recordLink, typeName } from "./parts.js";
import { known, withCode } from "./state.js";

/** @import { Child } from "./dom.js" */
/** @import { Memory } from "./types.js" */

/** @typedef {Record<string, string>} Values What the controls hold, by name. */

/**
 * @typedef {object} Subject What the form saves to, as it was last read.
 * @property {string} verb
 * @property {() => string} project
 * @property {Values} [values] Absent for a record that does not exist yet.
 * @property {string} [version]
 * @property {(fields: object) => Promise<Subject | void>} save Gets the fields that differ from values. It may return the subject to go on with.
 * @property {() => Promise<Subject>} [again] Reads it again, after a refusal.
 * @property {string} [news] What the user must know before saving to it in the place of an earlier one.
 * @property {Child} [preview] Shown with the news.
 */

/** @param {Memory} r @returns {Values} */
export function valuesOf(r) {
  const names = ["type", "summary", "detail", "tags", "paths", "topic"];
  return { ...Object.fromEntries(names.map((name) => [name, fieldOf(r, name).replaceAll(/\r\n?/g, "\n")])), pin: r.pinned ? "yes" : "" };
}

/** @param {string} name @param {string} value @returns {unknown} As the server takes it. A glob may have commas in braces. */
function argument(name, value) {
  if (name === "tags" || name === "paths") return value.split(name === "tags" ? "," : /,(?![^{]*})/).map((item) => item.trim()).filter(Boolean);
  return name === "pin" ? Boolean(value) : value;
}

/** @param {Values} start */
function controls(start) {
  const types = [...new Set([...known.overview.types, start.type])];
  const pin = h("input", { type: "checkbox" });
  const texts = {
    type: h("select", {}, types.map((t) => h("option", { value: t }, typeName(t)))),
    summary: h("textarea", { rows: 2, required: true, autofocus: true, dir: "auto" }),
    detail: h("textarea", { rows: 6, dir: "auto" }),
    tags: h("input"), paths: h("input"), topic: h("input"),
  };
  texts.summary.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.defaultPrevented) return;
    event.preventDefault();
    texts.summary.form?.requestSubmit();
  });
  /** @param {Values} values */
  function set(values) {
    for (const [name, control] of Object.entries(texts)) control.value = values[name] ?? control.value;
    if ("pin" in values) pin.checked = Boolean(values.pin);
  }
  set(start);
  return {
    set,
    /** @returns {Values} */
    get: () => ({ ...Object.fromEntries(Object.entries(texts).map(([name, control]) => [name, control.value])), pin: pin.checked ? "yes" : "" }),
    fields: [
      field("Summary", texts.summary, "the line that agents read"),
      field("Detail", texts.detail),
      h("div", "fields", field("Type", texts.type), field("Tags", texts.tags, "with commas"), field("Topic", texts.topic, "newest wins")),
      field("Files", texts.paths, "such as billing/**, with commas"),
      h("label", "tick", pin, "Pin it, so that it is told at every start"),
    ],
  };
}

/**
 * Only the fields that the user changed are saved, so what others change meanwhile in the rest stays.
 * If both changed a field, the user is shown both before either is overwritten.
 * @param {{title: string, start?: Values, above?: Child, aside?: Child}} look
 * @param {Subject} subject
 */
export function editor({ title, start, above, aside }, subject) {
  const form = controls({ type: "decision", ...subject.values, ...start });
  const news = h("div", "news");

  /** @param {string} name @param {string} theirs */
  function clash(name, theirs) {
    const take = button("Use this instead of mine", () => {
      form.set({ [name]: theirs });
      el.remove();
    }, { key: name });
    /** @type {HTMLElement} */
    const el = h("div", "clash", h("span", "label", `${capital(name)}, as it is saved now`), h("p", { dir: "auto" }, difference(theirs, form.get()[name], "mark")), take);
    return el;
  }

  /** @param {Subject} next @returns {Child[]} The fields that both have changed. */
  function moveTo(next) {
    const [mine, before] = [form.get(), subject.values];
    subject = next;
    return Object.entries(next.values ?? {}).flatMap(([name, theirs]) => {
      if (mine[name] === before?.[name]) form.set({ [name]: theirs });
      return [theirs, before?.[name]].includes(mine[name]) || theirs === before?.[name] ? [] : [clash(name, theirs)];
    });
  }

  /** @param {unknown} error @returns {Promise<Subject>} */
  async function reread(error) {
    const next = refused(error, 404, 409, 422) ? await subject.again?.() : undefined;
    if (!next || next.version === subject.version) throw error;
    return next;
  }

  /** @type {Set<string>} */
  const shownRivals = new Set();

  /** A record that takes a topic retires the others on it, so those are shown first. */
  async function showRivals() {
    const { topic, summary } = form.get();
    if (!topic.trim() || topic === subject.values?.topic) return;
    /** @type {{records: Memory[]}} */
    const { records } = await get("records", { project: withCode(subject.project()), topic, clip: 300 });
    const rivals = records.filter((r) => ![summary, subject.values?.summary].includes(r.summary));
    if (rivals.every((r) => shownRivals.has(r.uid))) return;
    for (const r of rivals) shownRivals.add(r.uid);
    fill(news, rivals.map((r) => recordLink(r, "On that topic")));
    news.scrollIntoView({ block: "nearest" });
    throw new Error(`Of the records on one topic, only the newest stays in use. ${subject.verb} all the same?`);
  }

  /** @returns {Promise<void>} */
  async function submit() {
    await showRivals();
    const changes = Object.entries(form.get()).filter(([name, value]) => value !== subject.values?.[name]);
    const next = await subject.save(Object.fromEntries(changes.map(([name, value]) => [name, argument(name, value)]))).catch(reread);
    if (!next) return;
    const clashes = moveTo(next);
    if (clashes.length === 0 && !next.news) return submit();
    fill(news, clashes, next.preview);
    news.scrollIntoView({ block: "nearest" });
    proceed.textContent = next.news ? next.verb : "Save mine over it";
    throw new Error(next.news ?? "This was changed elsewhere while you were editing. Nothing of yours is saved yet.");
  }

  const { el, proceed } = ask({ title, verb: subject.verb, aside }, [h("div", "above", above), news, form.fields], submit);
  return el;
}
