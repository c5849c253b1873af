// Live updates wait while the pointer is on what they would move.

import { draw, shows } from "./dom.js";

/** @import { Child } from "./dom.js" */

/** @type {Map<Element, () => void>} */
const waiting = new Map();

/** A finger leaves :hover behind where it was lifted. */
let touched = false;

/** @param {Element} el */
const pointedAt = (el) => !touched && el.matches(":hover");

/** Whether an update is being held back. Each change sends the event "held". */
export const holding = () => waiting.size > 0;

/**
 * Is {@link draw}, once the pointer is elsewhere.
 * @param {Element} el
 * @param {boolean} asked The user has just done what leads to this, so it need not wait.
 * @param {unknown} data
 * @param {() => Child} build
 */
export function drawCalmly(el, asked, data, build) {
  waiting.set(el, () => draw(el, data, build));
  release((other) => other === el && (asked || !pointedAt(el) || shows(el, data)));
}

/** @param {(el: Element) => boolean} due */
export function release(due = () => true) {
  for (const [el, update] of waiting) {
    if (!due(el)) continue;
    waiting.delete(el);
    update();
  }
  dispatchEvent(new Event("held"));
}

addEventListener("pointerover", (event) => {
  touched = event.pointerType === "touch";
  if (holding()) release((el) => !pointedAt(el));
});
document.documentElement.addEventListener("pointerleave", () => touched || release());
