// Machines with scratch homes that run the real binaries on loopback, and a browser to look at them.
// ENGRIM_BIN names a folder with the binaries, which are otherwise built; CHROMIUM names the browser.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const root = mkdtempSync(join(tmpdir(), "engrim-browser-"));
const bin = process.env.ENGRIM_BIN ?? root;
if (bin === root) execFileSync("go", ["build", "-o", `${bin}/`, "./cmd/..."], { cwd: fileURLToPath(new URL("../../..", import.meta.url)), stdio: "inherit" });

/** @param {string} program */
export const which = (program) => execFileSync("which", [program], { encoding: "utf8" }).trim();

/** @type {Set<() => Promise<void>>} */
const running = new Set();

/** Ends what was started and removes the homes. */
export async function close() {
  await Promise.all([...running].map((stop) => stop()));
  rmSync(root, { recursive: true, force: true });
}

/**
 * Starts a program that lasts.
 * @param {string} program @param {string[]} args @param {import("node:child_process").SpawnOptions} options
 */
export function launch(program, args, options) {
  const child = spawn(program, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
  let errors = "";
  child.stderr.on("data", (chunk) => (errors += chunk));
  const ended = once(child, "close");
  const first = once(createInterface(child.stdout), "line");
  /** @param {NodeJS.Signals} [signal] */
  async function stop(signal) {
    child.kill(signal);
    await ended;
    running.delete(stop);
  }
  running.add(stop);
  /** @returns {Promise<string>} The first that it prints. */
  const line = () => Promise.race([first.then(([text]) => text), ended.then(() => Promise.reject(new Error(`${program} ${args[0]} ended: ${errors}`)))]);
  return { line, ended, stop };
}

export class Machine {
  /** @param {string} name @param {string} [repository] It works in a checkout of that one, and otherwise on acme/shop. */
  constructor(name, repository) {
    this.home = join(root, name);
    this.folder = join(this.home, repository ?? "");
    mkdirSync(this.folder, { recursive: true });
    /** @type {Record<string, string>} */
    const env = {
      HOME: this.home, PATH: bin + delimiter + dirname(which("git")), ENGRIM_DEVICE: name, ...(repository ? {} : { ENGRIM_PROJECT: "acme/shop" }),
      ENGRIM_LISTEN: "127.0.0.1:0", ENGRIM_DISCOVERY: "off", ENGRIM_SERVICE: "off",
      ENGRIM_ENCODER: "off",
      ...(process.env.ENGRIM_EMBED_MODEL ? { ENGRIM_EMBED_MODEL: process.env.ENGRIM_EMBED_MODEL } : { ENGRIM_EMBED: "off" }),
    };
    this.options = { cwd: this.folder, env };
    if (!repository) return;
    this.git("init", "-b", "main");
    this.git("remote", "add", "origin", `git@example.com:acme/${repository}.git`);
  }

  /** @param {...string} args */
  git(...args) {
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], { ...this.options, stdio: "pipe" });
  }

  /** @param {Record<string, string | null>} files The text of each, or null to delete it. */
  commit(files) {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(this.folder, name)), { recursive: true });
      if (text === null) rmSync(join(this.folder, name));
      else writeFileSync(join(this.folder, name), text);
    }
    this.git("add", "--all");
    this.git("commit", "-m", "Work");
  }

  /** @param {...string} args */
  run(...args) {
    return execFileSync(join(bin, "engrim"), args, { ...this.options, encoding: "utf8", stdio: "pipe" });
  }

  /**
   * Runs a hook as Claude Code does, and returns what that would be told.
   * @param {"start" | "prompt" | "file"} event @param {string} session @param {string} [about] The prompt, or the file.
   * @returns {string}
   */
  hook(event, session, about = "") {
    const payload = { start: { source: "startup" }, prompt: { prompt: about }, file: { hook_event_name: "PreToolUse", tool_name: "Read", tool_input: { file_path: join(this.folder, about) } } }[event];
    const input = JSON.stringify({ session_id: session, cwd: this.folder, ...payload });
    const answer = execFileSync(join(bin, "engrim"), ["hook", "--event", event === "start" ? "sessionstart" : event], { ...this.options, encoding: "utf8", input });
    return JSON.parse(answer || "{}").hookSpecificOutput?.additionalContext ?? "";
  }

  /** @param {...string} args */
  json(...args) {
    return JSON.parse(this.run(...args, "--json"));
  }

  /** @param {object[]} lines @param {...string} flags */
  import(lines, ...flags) {
    const file = join(this.home, "import.jsonl");
    writeFileSync(file, lines.map((line) => JSON.stringify(line)).join("\n"));
    this.run("import", ...flags, file);
  }

  /** @param {...string} args */
  start(...args) {
    return launch(join(bin, "engrim"), args, this.options);
  }

  /** @param {number} port Or 0 for any. */
  async ui(port = 0) {
    const serving = this.start("ui", "--no-open", "--listen", `127.0.0.1:${port}`);
    const link = new URL(await serving.line());
    /** @param {string} path @param {object} body */
    async function post(path, body) {
      const response = await fetch(`${link.origin}/v1/${path}`, { method: "POST", body: JSON.stringify(body), headers: { Authorization: `Bearer ${link.hash.split("=")[1]}` } });
      if (!response.ok) throw new Error(await response.text());
      return response.json();
    }
    return { serving, link: link.href, post };
  }

  async node() {
    const node = this.start("node", "run");
    await until(() => this.json("status").node?.addrs.length > 0);
    return node;
  }

  /** @param {Machine} joiner */
  async pair(joiner) {
    const inviting = this.start("pair", "--json");
    joiner.run("pair", JSON.parse(await inviting.line()).ticket);
    await inviting.ended;
  }
}

/** How long anything may take on a loaded machine, in milliseconds. */
const PATIENCE = Number(process.env.ENGRIM_TEST_PATIENCE ?? 60_000);

/** @param {() => unknown} holds @returns {Promise<void>} */
export async function until(holds, deadline = Date.now() + PATIENCE) {
  if (await holds()) return;
  if (Date.now() > deadline) throw new Error(`gave up waiting for ${holds}`);
  await new Promise((resolve) => setTimeout(resolve, 100));
  return until(holds, deadline);
}

export async function browser() {
  const args = ["--disable-gpu", "--disable-quic", "--disable-sync", "--disable-lcd-text", "--font-render-hinting=none", "--host-resolver-rules=MAP *.test 127.0.0.1"];
  const launched = await chromium.launch({ executablePath: which(process.env.CHROMIUM ?? "chromium"), args });
  running.add(() => launched.close());
  /** @param {import("playwright-core").BrowserContextOptions} options */
  return async (options = {}) => {
    const page = await launched.newPage({ viewport: { width: 1280, height: 800 }, locale: "en-GB", ...options });
    page.setDefaultTimeout(PATIENCE);
    return page;
  };
}
