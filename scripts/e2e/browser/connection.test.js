import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { describe, test } from "node:test";
import { driver } from "./driver.js";
import { launch, Machine, until, which } from "./lab.js";

/** Passes bytes on to a port until it is stalled. Then it swallows them, and closes nothing. */
async function cable(port) {
  const [sockets, state] = [[], { stalled: false }];
  const server = createServer((near) => {
    const far = connect(port, "127.0.0.1");
    for (const [from, to] of [[near, far], [far, near]]) {
      sockets.push(from);
      from.on("data", (bytes) => state.stalled || to.write(bytes)).on("close", () => to.destroy()).on("error", () => {});
    }
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const cut = () => sockets.splice(0).forEach((socket) => socket.destroy());
  return Object.assign(state, { port: server.address().port, cut, close: () => (cut(), server.close()) });
}

describe("the connection", () => {
  let machine;
  const d = driver(async () => {
    machine = new Machine("laptop");
    machine.run("add", "-t", "fact", "-s", "Orders live in Postgres");
  });
  const { button, find, loses, press, sees, type } = d;
  const text = () => d.page.getByLabel("Summary").inputValue();

  test("says when it has stalled, keeps the text, and saves it once", async (t) => {
    const link = new URL((await machine.ui()).link);
    const line = await cable(link.port);
    t.after(line.close);
    link.port = line.port;
    await d.visit(link.href);
    await press("n");
    await type("Summary", "Typed during a stall");
    line.stalled = true;
    await press("Enter");
    await sees(".live", /Reconnecting|Offline/);
    await sees("dialog .problem", "did not answer");
    await sees(".away");
    assert.equal(await text(), "Typed during a stall");

    line.stalled = false;
    line.cut();
    await sees(".live.on");
    await press("Enter");
    await sees(".record h2", "Typed during a stall");
    assert.equal(machine.json("recall", "stall").length, 1);
  });

  test("keeps the text when the token changes", async () => {
    const first = await machine.ui();
    await d.visit(first.link);
    await press("n");
    await type("Summary", "Typed before a restart");
    await first.serving.stop();
    const second = await machine.ui(Number(new URL(first.link).port));
    await sees("dialog", "token has changed");
    await type("Token", "not-the-token");
    await press("Enter");
    await sees("dialog .problem", "not this server's token");
    await type("Token", second.link);
    await press("Enter");
    await loses("dialog", "Sign in");
    await button("Add", "dialog").click();
    await sees(".record h2", "Typed before a restart");
  });

  test("claims no sync for a mailbox that is missing, or while the server is down", async () => {
    const folder = join(machine.home, "mailbox");
    mkdirSync(folder);
    machine.run("mailbox", "add", folder);
    machine.run("sync");
    const { link, serving } = await machine.ui();
    await d.visit(link, { view: "devices" });
    await sees(".holder", /mailbox.*Up to date/);
    renameSync(folder, `${folder}-away`);
    await sees(".holder", /mailbox.*Not in sync/);
    renameSync(`${folder}-away`, folder);
    await sees(".heading", "is in sync");
    await serving.stop();
    await sees(".live", "Offline");
    assert.doesNotMatch(await find("main").textContent(), /in sync|Up to date/);
  });

  test("works behind the team server's TLS proxy, and signs out", async () => {
    const spare = await cable(0);
    spare.close();
    const [host, token] = [`memory.test:${spare.port}`, "made-up-token-of-a-team"];
    machine.options.env.ENGRIM_HTTP_TOKEN = token;
    const api = (await machine.start("serve", "--http", "127.0.0.1:0", "--ui", "--public-host", `https://${host}`).line()).split("//")[1];
    const file = join(machine.home, "Caddyfile");
    writeFileSync(file, readFileSync(new URL("../../deploy/Caddyfile", import.meta.url), "utf8").split("# For the health check")[0]);
    const options = ["local_certs", "default_bind 127.0.0.1", "auto_https disable_redirects"].join("\n");
    launch(which("caddy"), ["run", "--config", file], { env: { HOME: machine.home, ENGRIM_HOST: host, ENGRIM_API: api, CADDY_OPTIONS: options } });
    const probe = await d.page.context().browser().newPage({ ignoreHTTPSErrors: true });
    await until(() => probe.goto(`https://${host}/icon.svg`).catch(() => null));
    await probe.close();

    await d.page.goto(`https://${host}/`);
    await type("Token", token);
    await press("Enter");
    await sees(".live.on");
    machine.run("add", "-t", "fact", "-s", "Arrives through the proxy");
    await find(".row", "through the proxy").click();
    await button("Pin", ".record", "through the proxy").click();
    await sees(".record .badge", "pinned");

    await d.page.getByRole("button", { name: "Sign out" }).click();
    await sees("dialog", "Sign in");
    await press("Escape");
    assert.doesNotMatch(await find("body").textContent(), /Postgres/);
    assert.equal(await d.page.evaluate(() => JSON.stringify(localStorage).includes("made-up")), false);
  });
});
