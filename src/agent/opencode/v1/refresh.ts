// OpenCode refreshes a token only on its way to the model, so that has to happen inside a trial. A plug-in has it ask us first.
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import type { Sandbox } from "../../../sandbox/sandbox.js";
import { statOf } from "../../../system/files.js";
import { holdLock } from "../../../system/lock.js";
import { directToLoopback } from "../../../system/proxy.js";
import type { Driver } from "../../headless/driver.js";

/** OpenCode reads its token just before it refreshes. If the file is newer than this, it may have read the one before. */
const RECENT_MS = 5000;
/** A refresh that has stored nothing by then has failed. */
const LONGEST_REFRESH_MS = 20_000;
const POLL_MS = 25;

/** After a lost connection OpenCode tries again, with the token that its login file has by then. */
const plugIn = (port: number): string => `export const TakeTurnsToRefresh = async () => {
  const send = fetch;
  const refresh = /^([^{]*&)?grant_type=refresh_token|^{[^{]*"grant_type":"refresh_token"/;
  globalThis.fetch = Object.assign(async (url, options) => {
    if (refresh.test(String(options?.body)) && !(await send("http://127.0.0.1:${port}/")).ok)
      throw Object.assign(new Error("Another trial has refreshed the token"), { code: "ECONNRESET" });
    return send(url, options);
  }, send);
  return {};
};
`;

/**
 * Lets one trial of all the runs on this machine spend the refresh token in `file`. The others wait until it has stored
 * the new one, and then start again. No token passes through here. The result opens the way for a sandbox, and gives what its agent needs.
 */
export async function openRefreshGate(file: string): Promise<(sandbox: Sandbox) => Pick<Driver, "files" | "env">> {
  const changedAt = (): number => statOf(file)?.ctimeMs ?? 0;
  const first = changedAt();

  async function admit(response: ServerResponse): Promise<void> {
    const askedAt = Date.now();
    const release = await holdLock(`${file}.refreshing`, 4 * LONGEST_REFRESH_MS);
    try {
      const before = changedAt();
      if (response.destroyed || (before !== first && before > askedAt - RECENT_MS)) return;
      response.writeHead(204).end();
      const end = Date.now() + LONGEST_REFRESH_MS;
      // It empties the file before it writes.
      while (Date.now() < end && (changedAt() === before || !statOf(file)?.size))
        await delay(POLL_MS, undefined, { ref: false });
    } finally {
      await release();
    }
  }

  const server = createServer((_request, response) => {
    const refuse = (): void => void (response.headersSent || response.writeHead(503).end());
    admit(response).then(refuse, refuse);
  }).unref();
  server.on("connection", (socket) => socket.unref());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return (sandbox) => {
    sandbox.expose(port);
    return { files: { ".config/opencode/plugin/refresh.js": plugIn(port) }, env: directToLoopback(sandbox.variables) };
  };
}
