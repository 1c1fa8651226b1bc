// A private OpenCode server, which lasts until its input is closed, and a client for its API.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { Agent, type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";
import crossSpawn from "cross-spawn";
import { asObject, asString, type JsonObject, tryParseJson } from "../../../core/json.js";
import { linesOf } from "./lines.js";

export interface Server {
  /** The answer, or its `data` if it has that. `path` starts after `/api/`. Throws the server's reason if it refuses. */
  call(method: string, path: string, body?: object): Promise<unknown>;
  /** Every event from now on, of every session. */
  events(): Promise<AsyncIterable<JsonObject>>;
  close(): Promise<void>;
}

export async function startServer(program: string): Promise<Server> {
  const password = randomBytes(32).toString("hex");
  const child = crossSpawn.spawn(program, ["serve", "--stdio", "--port", "0"], {
    env: { ...process.env, OPENCODE_PASSWORD: password },
    stdio: ["pipe", "pipe", "inherit"],
    windowsHide: true,
  });
  const exited = once(child, "exit");
  const line = await Promise.race([linesOf(child.stdout).next(), exited.then(() => undefined)]);
  const url = asString(asObject(tryParseJson(line?.value ?? "")).url);
  if (!url) throw new Error("its server did not start");
  // The default agent may go through a proxy.
  const options = { agent: new Agent(), auth: `opencode:${password}`, headers: { "content-type": "application/json" } };

  async function send(method: string, path: string, body?: object): Promise<IncomingMessage> {
    const sent = request(`${url}/api/${path}`, { ...options, method }).end(JSON.stringify(body));
    const [response] = (await once(sent, "response")) as [IncomingMessage];
    if (Number(response.statusCode) < 400) return response;
    const said = await text(response);
    throw new Error(asString(asObject(tryParseJson(said)).message) ?? `${path} gave ${response.statusCode} ${said}`);
  }

  return {
    async call(method, path, body) {
      const answer = tryParseJson(await text(await send(method, path, body)));
      return asObject(answer).data ?? answer;
    },
    async events() {
      const lines = linesOf(await send("GET", "event"));
      // It says when it is listening.
      await lines.next();
      return (async function* () {
        for await (const each of lines) if (each.startsWith("data:")) yield asObject(JSON.parse(each.slice(5)));
      })();
    },
    async close() {
      options.agent.destroy();
      child.stdin.end();
      await exited;
    },
  };
}
