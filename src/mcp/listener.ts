// Lets an agent in the sandbox reach servers that run in our process, so that it cannot read their scripts.

import { randomBytes } from "node:crypto";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { join } from "node:path";
import type { Server } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { GUARD_FOLDER } from "../sandbox/confinement.js";
import { furnishHome } from "../sandbox/home.js";
import type { Sandbox } from "../sandbox/sandbox.js";

const RELAY = `${GUARD_FOLDER}/mcp-relay.cjs`;
const TOKEN_LENGTH = 32;
/** What the agent starts as its server. It names the one that it wants, then passes bytes both ways. */
const RELAY_SOURCE = `const [port, token] = process.argv.slice(2);
const socket = require("node:net").connect(Number(port), "127.0.0.1").setNoDelay();
socket.write(token);
process.stdin.pipe(socket).pipe(process.stdout);
socket.on("error", () => process.exit(1)).on("end", () => process.stdin.destroy());
`;

export interface Listener {
  /** The command that connects to a server. `make` is called for each connection. */
  commandFor(make: () => Server): string[];
  close(): void;
}

export async function listen(sandbox: Sandbox): Promise<Listener> {
  const makers = new Map<string, () => Server>();
  const sockets = new Set<Socket>();
  const listener = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket.on("error", () => {}));
    const admit = (): void => {
      const token = socket.read(TOKEN_LENGTH) as Buffer | null;
      if (token === null) return;
      socket.off("readable", admit);
      const server = makers.get(token.toString())?.();
      if (server) void server.connect(new StdioServerTransport(socket, socket)).catch(() => socket.destroy());
      else socket.destroy();
    };
    socket.on("readable", admit);
  });
  await new Promise<void>((resolve, reject) => listener.on("error", reject).listen(0, "127.0.0.1", resolve));
  sandbox.expose((listener.address() as AddressInfo).port);
  furnishHome(sandbox, { [RELAY]: RELAY_SOURCE });
  return {
    commandFor(make) {
      const token = randomBytes(TOKEN_LENGTH / 2).toString("hex");
      makers.set(token, make);
      return [process.execPath, join(sandbox.home, RELAY), String((listener.address() as AddressInfo).port), token];
    },
    close() {
      listener.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
