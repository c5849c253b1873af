// Signing in and out.

import { get, link, refused, signIn } from "./api.js";
import { ask, field } from "./dialogs.js";
import { h } from "./dom.js";
import { prose } from "./parts.js";
import { Cause, changed, href } from "./state.js";

/** Takes the token out of the address, before it can be bookmarked or passed on. */
export function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return false;
  signIn(token);
  history.replaceState(null, "", new URLSearchParams(location.hash.slice(1)).size > 1 ? href({}) : location.pathname);
  return true;
}

/** Loading the page again drops all that it has read. */
export function signOut() {
  signIn("");
  location.replace(location.pathname);
}

function form() {
  const token = h("input", { type: "password", required: true, autofocus: true, autocomplete: "off", pattern: String.raw`\s*[!-~]+\s*` });
  const kept = document.querySelector("dialog[open]") && "The server's token has changed. What you were typing is kept. ";
  const about = h("p", "muted", kept, prose("Paste the link that `engrim ui` printed, or the token of `engrim serve`."));
  return ask({ title: "Sign in to engrim", verb: "Sign in", required: true }, [about, field("Token", token)], async () => {
    signIn(token.value.trim().replace(/^.*#token=/, ""));
    await get("health").catch((error) => Promise.reject(refused(error, 401) ? new Error("That is not this server's token.") : error));
    changed(Cause.news);
  }).el;
}

/** Asks for the token whenever the server refuses the one that is kept. The form goes over any other, so no text is lost. */
export function guard() {
  /** @type {HTMLDialogElement | undefined} */
  let asking;
  addEventListener("link", () => {
    if (link.signedIn) asking?.close();
    else if (!asking?.open) asking = form();
  });
  addEventListener("storage", () => changed(Cause.news)); // another tab has signed in or out
}
