// What appears over the page: notices and questions.

import { refused } from "./api.js";
import { button, fill, h, once } from "./dom.js";
import { capital, plural, prose } from "./parts.js";

/** @import { Child } from "./dom.js" */

export const notices = h("div", { class: "notices", role: "status" });

/** @param {string} text @param {"" | "bad"} tone */
export function notify(text, tone = "") {
  const el = h("div", `notice ${tone}`, prose(capital(text)));
  notices.replaceChildren(el);
  setTimeout(() => el.remove(), 2500 + 50 * text.length);
}

/** @param {string} text @param {{masked: number}} written */
export const report = (text, { masked }) => notify(masked ? `${text}, with ${plural(masked, "secret")} masked.` : `${text}.`);

/**
 * Awaits an act on something that was shown, and says so if the server refuses it because that has changed or gone.
 * @template T
 * @param {Promise<T>} act
 * @returns {Promise<T | null>} Null after such a refusal.
 */
export function ifUnchanged(act) {
  return act.catch((error) => {
    if (!refused(error, 404, 409)) throw error;
    notify(refused(error, 404) ? "That is no longer there, so nothing was done now." : "That had changed since you saw it, so nothing was done. Read it again.", "bad");
    return null;
  });
}

/** @param {string} title @param {...Child} content */
export function dialog(title, ...content) {
  /** @type {HTMLDialogElement} */
  const el = h("dialog", { "aria-label": title, close: () => el.remove() }, h("h2", "", title), ...content);
  document.body.append(el);
  el.showModal();
  return el;
}

/**
 * Shows a form, which takes no typing while it is being submitted, and stays open with the reason if that fails.
 * Once something is typed in it, only its buttons close it.
 * @param {{title: string, verb: string, danger?: boolean, required?: boolean, stoppable?: boolean, aside?: Child}} words One that is required cannot be cancelled.
 * @param {Child} fields
 * @param {(closed: AbortSignal) => Promise<unknown>} submit Only a form that is stoppable can be closed before this ends.
 */
export function ask({ title, verb, danger, required, stoppable, aside }, fields, submit) {
  const problem = h("p", { class: "problem", role: "alert" });
  const cancel = button("Cancel", () => el.close());
  const proceed = h("button", `button ${danger ? "danger" : "primary"}`, verb);
  const body = h("fieldset", "", fields);
  const form = h("form", "", body, h("div", "closing", problem, h("footer", "", aside, !required && cancel, proceed)));
  const open = new AbortController();
  let typed = false;

  /** @param {boolean} busy */
  function lock(busy) {
    [body.disabled, proceed.disabled, cancel.disabled] = [busy, busy, busy && !stoppable];
    if (stoppable) cancel.textContent = busy ? "Stop" : "Cancel";
  }
  const attempt = once(async () => {
    const focused = document.activeElement;
    lock(true);
    fill(problem);
    await submit(open.signal).then(() => el.close(), (/** @type {Error} */ error) => fill(problem, prose(capital(error.message))));
    lock(false);
    if (focused instanceof HTMLElement && el.open) focused.focus({ preventScroll: true });
  });
  form.addEventListener("input", () => ([typed, cancel.textContent] = [!required, "Discard"]));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt();
  });
  const el = dialog(title, form);

  /** @param {Event} event */
  function hold(event) {
    if (typed || required || cancel.disabled) event.preventDefault();
    if (typed && !cancel.disabled) problem.textContent = `What you typed is not saved. ${proceed.textContent}, or discard it.`;
  }
  // A browser lets a second Esc past "cancel", so the key itself is stopped.
  /** @param {KeyboardEvent} event */
  function key(event) {
    if (el !== [...document.querySelectorAll("dialog[open]")].at(-1) || event.isComposing) return;
    if (event.key === "Escape") hold(event);
    if (event.key !== "Enter" || !(event.repeat || event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (!event.repeat) form.requestSubmit();
  }
  addEventListener("keydown", key, { signal: open.signal, capture: true });
  addEventListener("beforeunload", (event) => typed && event.preventDefault(), { signal: open.signal });
  el.addEventListener("cancel", hold);
  el.addEventListener("close", () => open.abort());
  return { el, proceed };
}

/** @param {string} label @param {HTMLElement} control @param {string} [hint] */
export function field(label, control, hint) {
  control.setAttribute("aria-label", label);
  return h("label", "field", h("span", "", label, hint && h("small", "", hint)), control);
}
