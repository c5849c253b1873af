// Building and updating elements. Text only ever becomes text nodes.

/** @typedef {Node | string | false | null | undefined | Children} Child */
/** @typedef {{[place: number]: Child, length: number}} Children A list, which a type in a comment cannot otherwise nest. */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>} Attributes */

/**
 * @param {Child[]} children
 * @returns {(Node | string)[]}
 */
const present = (children) => children.flatMap((child) => (!child ? [] : typeof child === "string" || child instanceof Node ? [child] : present(Array.from(child))));

/** @param {Element} el @param {...Child} children They take the place of what it holds. */
export const fill = (el, ...children) => el.replaceChildren(...present(children));

/**
 * Makes an element. A function among the attributes listens for the event of that name.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes | string} attributes Or just the class.
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function h(tag, attributes = {}, ...children) {
  const el = document.createElement(tag);
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes || undefined } : attributes)) {
    if (typeof value === "function") el.addEventListener(name, value);
    else if (value !== undefined && value !== false) el.setAttribute(name, String(value));
  }
  el.append(...present(children));
  return el;
}

/** @type {WeakMap<Element, string>} */
const drawn = new WeakMap();

/** @param {Element} el @param {unknown} data */
export const shows = (el, data) => drawn.get(el) === JSON.stringify(data);

/**
 * Fills an element, unless it already shows this data: a live update must not take away a
 * selection. The focus returns to the child with the same data-key, and such a child stays unfolded.
 * @param {Element} el
 * @param {unknown} data
 * @param {() => Child} build
 */
export function draw(el, data, build) {
  if (shows(el, data)) return;
  drawn.set(el, JSON.stringify(data));
  const unfolded = [...el.querySelectorAll("details[open]")].map((one) => one.getAttribute("data-key") ?? "");
  const focused = el.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  fill(el, build());
  for (const key of unfolded) keyed(el, key)?.toggleAttribute("open", true);
  if (focused) keyed(el, focused)?.focus({ preventScroll: true });
}

/**
 * @param {Element} within
 * @param {string} key
 * @returns {HTMLElement | null}
 */
export const keyed = (within, key) => within.querySelector(`[data-key="${CSS.escape(key)}"]`);

const icons = {
  memory: "M4 6h16M4 12h16M4 18h10",
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  conflicts: "M12 21v-8L6 7V3M12 13l6-6V3M3.5 5.5 6 3l2.5 2.5M15.5 5.5 18 3l2.5 2.5",
  pack: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
  devices: "M5 5h14v11H5zM2 19.5h20",
  told: "M4 5h16v11H10l-4 4v-4H4zM8 9h8M8 12.5h5",
  conversations: "M3 4h12v9H8l-3 3v-3H3zM18 8h3v9h-2v3l-3-3h-6v-1",
  tidy: "M10 4l1.8 5.2L17 11l-5.2 1.8L10 18l-1.8-5.2L3 11l5.2-1.8zM19 3v4M17 5h4M18.5 16v4M16.5 18h4",
  bin: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  leave: "M10 4H5v16h5M15 8l4 4-4 4M19 12H10",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.5 15.5 20 20",
  plus: "M12 5v14M5 12h14",
  check: "M5 12.5l4.5 4.5L19 7.5",
  pin: "M8 3.5h8M9.5 3.5v6L6 14h12l-3.5-4.5v-6M12 14v7",
  back: "M14.5 5l-7 7 7 7",
  theme: "M10 4a8.2 8.2 0 1 0 10 10 7.5 7.5 0 0 1-10-10z",
  keys: "M3 6.5h18v11H3zM7 10.5h.01M12 10.5h.01M17 10.5h.01M8 14h8",
  person: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM4.5 20c1-6 14-6 15 0",
  mailbox: "M3 6h18v12H3zM3 7l9 6.5L21 7",
};

/** @typedef {keyof typeof icons} Icon */

/** @param {Icon} name */
export function icon(name) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const path = document.createElementNS(svg.namespaceURI, "path");
  path.setAttribute("d", icons[name]);
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.append(path);
  return svg;
}

/**
 * A button that a key presses too; see {@link press}.
 * @param {string} label
 * @param {() => unknown} action
 * @param {{shortcut?: string, style?: string, key?: string}} options
 */
export function button(label, action, { shortcut, style = "", key = label } = {}) {
  const attributes = { type: "button", class: `button ${style}`, "aria-keyshortcuts": shortcut, "data-key": key };
  const el = h("button", attributes, label, shortcut && h("kbd", { "aria-hidden": true }, shortcut));
  const run = once(action);
  // The second click of a double click would land on whatever has moved into this place.
  el.addEventListener("click", (event) => event.detail < 2 && run());
  return el;
}

/**
 * Returns an action that does nothing while it is still under way.
 * @param {() => unknown} action
 */
export function once(action) {
  let busy = false;
  return async () => {
    if (busy) return;
    busy = true;
    try {
      await action();
    } finally {
      busy = false;
    }
  };
}

/**
 * Returns key bindings that press the buttons with these shortcuts.
 * @param {() => Element | null | undefined} within
 * @param {string[]} shortcuts
 */
export function press(within, ...shortcuts) {
  /** @param {string} shortcut @returns {HTMLElement | null | undefined} */
  const find = (shortcut) => within()?.querySelector(`[aria-keyshortcuts="${shortcut}"]`);
  return Object.fromEntries(shortcuts.map((shortcut) => [shortcut, () => find(shortcut)?.click()]));
}
