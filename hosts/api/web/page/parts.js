// The small pieces that several views show.

import { h, icon } from "./dom.js";
import { known, recordHref } from "./state.js";
import { GLOBAL } from "./types.js";

/** @import { Child, Icon } from "./dom.js" */
/** @import { Evidence, Memory, Signed } from "./types.js" */

/** @param {number} n @param {string} one @param {string} many */
export const plural = (n, one, many = `${one}s`) => `${n.toLocaleString()} ${n === 1 ? one : many}`;

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} uid @returns {string} Eight digits, or as many as keep it from passing for a number. */
export const shortUid = (uid) => uid.slice(0, Math.max(8, uid.search(/[a-f]|$/) + 1));

/** @param {string} json @returns {string[]} */
export const listOf = (json) => JSON.parse(json);

/** @param {string} type */
export const typeName = (type) => ({ loop: "Open loop", user: "About you" })[type] ?? capital(type);

/** @param {string} type */
export const typeMark = (type) => h("span", { class: "type", "data-type": type }, typeName(type));

/** @param {string} name @returns {string} Its last two parts, unless another project's are the same. */
export function projectName(name) {
  /** @param {string} full */
  const short = (full) => full.split("/").slice(-2).join("/");
  if (name === GLOBAL) return "Global";
  return known.overview.counts.some((c) => c.project !== name && short(c.project) === short(name)) ? name : short(name);
}

/** @param {Memory} r */
export const authorOf = (r) => (r.author === known.overview.me[r.space] ? "you" : r.author);

/** @param {Pick<Signed, "author" | "device">} v @param {string} space */
export function signer(v, space) {
  if (v.author !== known.overview.me[space]) return v.author;
  return v.device ? `you on ${v.device.replace(/^([0-9a-f]{8})[0-9a-f]{56}$/, "$1")}` : "you";
}

/** @param {Memory} r @returns {string} The agent that wrote it, if one did. */
export const agentOf = (r) => (["cli", "user"].includes(r.origin_agent ?? "cli") ? "" : (r.origin_agent ?? ""));

const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto", style: "narrow" });
const day = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: "full", timeStyle: "short" });

/** @param {string} ts */
function ago(ts) {
  const minutes = (Date.parse(ts) - Date.now()) / 60_000;
  const size = Math.abs(minutes);
  if (Number.isNaN(minutes)) return ts;
  if (size < 1) return "just now";
  if (size < 60) return relative.format(Math.trunc(minutes), "minute");
  if (size < 36 * 60) return relative.format(Math.trunc(minutes / 60), "hour");
  return size < 30 * 1440 ? relative.format(Math.round(minutes / 1440), "day") : day.format(Date.parse(ts));
}

/** @param {string} ts */
export const when = (ts) => h("time", { datetime: ts, title: Date.parse(ts) ? moment.format(Date.parse(ts)) : undefined }, ago(ts));

/** Brings every time on the page up to date. */
export function tick() {
  for (const el of document.querySelectorAll("time")) {
    if (el.textContent !== ago(el.dateTime)) el.textContent = ago(el.dateTime);
  }
}

/** @param {string} text @param {"" | "good" | "warn" | "bad"} tone */
export const badge = (text, tone = "") => h("span", `badge ${tone}`, text);

/** @param {Memory} r */
export const codeBadge = (r) => r.code && badge(`code ${r.code}`, r.code === "moved" ? "" : "warn");

/** @param {string} reason Why a pack has a record, or lacks it, as the server puts it. */
export function why(reason) {
  const plain = { pinned: "pinned, so told at every start", "a rule": "a rule, so told at every start", "is about the file": "it is about the file", "bears on the prompt": "it matches the prompt" };
  return new Map(Object.entries(plain)).get(reason) ?? reason.replace(/^round 1 of \w+/, "the newest of its type").replace(/^round \d+ of \w+/, "among the newest of its type");
}

/** @param {...Child} items Small facts in a row, with dots between. */
export const facts = (...items) => h("div", "facts", items.map((item) => item && h("span", "", item)));

/** @param {string} text @returns {Child} The text, with what stands between backticks as code. */
export const prose = (text) => text.split(/`([^`\n]+)`/).map((part, i) => (i % 2 ? h("code", "", part) : part));

/** @param {Icon} name @param {string} title @param {string} text @param {Child} [action] */
export const empty = (name, title, text, action) => h("div", "empty", h("div", "emblem", icon(name)), h("h2", "", title), h("p", "", prose(text)), action);

/** @param {string} title @param {string} text */
export const heading = (title, text) => h("header", "heading", h("h1", "", title), h("p", "", prose(text)));

/** @param {string} title @param {...Child} content */
export const section = (title, ...content) => h("section", "section", h("h3", "", title), ...content);

/** @param {Memory} r @param {string} relation */
export function recordLink(r, relation) {
  return h("a", { class: `related ${r.status}`, href: recordHref(r.uid) }, h("span", "relation", relation), h("span", "summary", prose(r.summary)), when(r.ts));
}

/** @param {Evidence} evidence */
export function citations(evidence) {
  const quotes = evidence.citations.map(({ event, quote }) => event && h("figure", "quote",
    h("blockquote", "", quote || event.content.slice(0, 400)),
    h("figcaption", "", facts(event.role || event.kind, event.source, when(event.ts), event.outside && "from outside")),
  ));
  const verdict = evidence.verified ? [badge("Verified", "good"), "The log says so."] : [badge("Unverified"), `${capital(evidence.reason ?? "")}.`];
  return [h("p", "verdict", verdict), ...quotes];
}

/**
 * Returns text with the stretch of words that differs from other marked.
 * @param {string} text
 * @param {string} other
 * @param {"ins" | "del" | "mark"} tag
 * @returns {Child}
 */
export function difference(text, other, tag) {
  const [a, b] = [text.split(/(\s+)/), other.split(/(\s+)/)];
  const most = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < most && a[start] === b[start]) start++;
  while (start + end < most && a.at(-1 - end) === b.at(-1 - end)) end++;
  const middle = a.slice(start, a.length - end).join("");
  if (!text) return h("span", "muted", "(nothing)");
  const words = middle.trim();
  const at = a.slice(0, start).join("").length + middle.length - middle.trimStart().length;
  return [text.slice(0, at), words && h(tag, "", words), text.slice(at + words.length)];
}

/** @param {Memory} r @param {string} field @returns {string} A field's value as text. */
export function fieldOf(r, field) {
  if (field === "tags" || field === "links") return listOf(r[field]).join(", ");
  if (field === "paths") return (r.paths ?? []).join(", ");
  if (field === "pinned") return r.pinned ? "yes" : "";
  return String(new Map(Object.entries(r)).get(field) ?? "");
}

/** @param {string} field */
export const fieldName = (field) => ({ paths: "Files", superseded_by: "Replaced by", ts: "Date", pinned: "Pin" })[field] ?? capital(field.replaceAll("_", " "));
