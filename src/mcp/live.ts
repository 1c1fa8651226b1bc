import { join } from "node:path";
import { pathToFileURL } from "node:url";
import {
  Client,
  type JSONRPCMessage,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { isObject, tryParseJson } from "../core/json.js";
import type { LiveServer, McpServer } from "../core/mcp.js";
import { expandVariables } from "../core/mcp.js";
import { mapStrings } from "../core/secrets.js";
import { endOf, oneLine } from "../core/text.js";
import { VERSION } from "../core/version.js";
import { INSTALLED } from "../core/world.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { splitLines } from "../system/lines.js";
import type { Child, Environment } from "../system/process.js";

export interface LiveConnection {
  client: Client;
  /** Says how the server ended, once it has. */
  ended: Promise<string>;
}

/** Starts a server inside the sandbox, or reaches a remote one. Throws, with the cause, if it does not answer in time. */
export async function connect(
  server: McpServer & { live: LiveServer },
  sandbox: Sandbox,
  options: { timeout: number; signal: AbortSignal },
  frozen: string[],
): Promise<LiveConnection> {
  const pluginData = server.plugin && { CLAUDE_PLUGIN_DATA: sandbox.tmp };
  const values: Environment = {
    ...sandbox.variables,
    ...pluginData,
    SKILLTRIAL_FILES: join(sandbox.workspace, INSTALLED),
    SKILLTRIAL_WORKSPACE: sandbox.workspace,
  };
  const live = mapStrings(server.live, (text) => expandVariables(text, values));
  const client = new Client({ name: "skilltrial", version: VERSION }, { capabilities: { roots: {} } });
  client.setRequestHandler("roots/list", () => ({ roots: [{ uri: pathToFileURL(sandbox.workspace).href }] }));

  if ("url" in live) {
    const Remote = live.transport === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
    await client.connect(new Remote(new URL(live.url), { requestInit: { headers: live.headers } }), options);
    return { client, ended: new Promise(() => {}) };
  }
  const env = { CLAUDE_PROJECT_DIR: sandbox.workspace, ...pluginData, ...live.env };
  const child = sandbox.start([live.command, ...live.args], env, { cwd: live.cwd, isBesideAgent: true, frozen });
  const ended = child.exited.then(({ code, stderr }) => `it exited with ${code}${causeIn(stderr)}`);
  const died = ended.then((how) => Promise.reject(new Error(how)));
  await Promise.race([client.connect(transportOf(child), options), died]);
  return { client, ended };
}

/** A runtime prints its stack and its version after the message. */
function causeIn(stderr: string): string {
  const said = oneLine(/^.*(error|exception)\b.*:.*$/im.exec(stderr)?.[0] ?? endOf(stderr, 300), 300);
  return said && `: ${said}`;
}

/** The SDK's own transport would start the program itself, outside the sandbox. Its end is told by `ended`. */
function transportOf(child: Child): Transport {
  const read = async (): Promise<void> => {
    for await (const { text } of splitLines(child.stdout)) {
      const message = tryParseJson(text);
      if (isObject(message) && message.jsonrpc) transport.onmessage?.(message as JSONRPCMessage);
    }
  };
  const transport: Transport = {
    start: async () => void read().catch(() => child.stop()),
    send: async (message) => child.write(`${JSON.stringify(message)}\n`),
    async close() {
      child.stop();
      transport.onclose?.();
    },
  };
  return transport;
}
