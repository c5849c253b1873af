// Machines, teammates and mailboxes, and how current each is.

import { get, link } from "./api.js";
import { draw, h, icon } from "./dom.js";
import { badge, capital, empty, facts, heading, plural, prose, when } from "./parts.js";
import { serial } from "./state.js";

/** @import { Child, Icon } from "./dom.js" */
/** @import { Peer, Space, Status, View } from "./types.js" */

/** @param {Icon} picture @param {string} name @param {Child} about @param {Child} state */
const holder = (picture, name, about, state) => h("li", "holder", h("span", "emblem", icon(picture)), h("div", "", h("strong", "", name), about), state);

/** @param {Peer} p @param {Peer[]} mine The user's own machines. */
function peer(p, mine) {
  const own = mine.some((other) => other.device_id === p.device_id);
  const picture = p.kind === "mailbox" ? "mailbox" : own ? "devices" : "person";
  const about = facts(p.last_sync ? ["Synced ", when(p.last_sync)] : "Never synced directly", p.route ? `online, ${p.route}` : p.kind === "mailbox" ? "mailbox" : "offline");
  const state = p.in_sync ? badge("Up to date", "good") : p.kind === "mailbox" ? badge("Not in sync", "warn") : p.via_mailbox ? badge("Through the mailbox") : p.last_sync ? badge("Differs", "warn") : badge("Not met");
  const cause = p.error ?? p.note;
  return holder(picture, p.name, [about, !p.in_sync && cause && h("p", "muted", prose(capital(cause)))], state);
}

/** @param {string} text */
const problem = (text) => h("p", "callout", prose(capital(text)));

/** @param {Space} s @param {Status} status */
function space(s, { device, spaces: [personal] }) {
  const inTeam = s.name !== "personal";
  return h("section", "card",
    h("header", "", h("h2", "", inTeam ? `Team ${s.name}` : "Your machines"),
      facts(plural(s.entries, "change"), h("code", { title: "The fingerprint, which is equal on machines that are in sync" }, s.digest.slice(0, 12)))),
    s.trouble && problem(s.trouble),
    s.unapplied > 0 && problem(`${plural(s.unapplied, "change")} could not be applied; \`engrim status\` says why.`),
    s.set_aside > 0 && problem(`${plural(s.set_aside, "change")} from a removed machine set aside.`),
    h("ul", "", !inTeam && holder("devices", device, facts("This machine"), null), s.peers.map((p) => peer(p, personal.peers))),
    s.peers.length === 0 && h("p", "muted", prose(inTeam ? "Nobody else yet; `engrim team invite` adds someone." : "`engrim pair` adds another machine.")),
  );
}

/** @returns {View} */
export function devices() {
  const el = h("div", "sheet");
  const refresh = serial(async () => {
    /** @type {Status} */
    const s = await get("status");
    draw(el, s, () => [
      heading("Machines", !s.paired ? `This is \`${s.device}\`.` : s.in_sync ? "This machine is in sync." : "This machine is not in sync."),
      s.why.map(problem),
      s.problems.map(problem),
      s.paired ? s.spaces.map((one) => space(one, s))
        : empty("devices", "This memory is on one machine", "Run `engrim pair` here and on another to share it, encrypted. `engrim team create` starts a team."),
    ]);
  });
  addEventListener("link", () => link.answering || draw(el, null, () => heading("Machines", "Nothing is known of them while engrim does not answer.")));
  return { el, refresh };
}
