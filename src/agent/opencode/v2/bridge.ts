// A program of its own, started inside the sandbox, which takes OpenCode 2 through one turn by its server's API. `opencode run`
// invokes no command or skill, answers no question and hides a subagent's work. Its argument is OpenCode's path.
import { setTimeout as delay } from "node:timers/promises";
import { messageOf } from "../../../core/errors.js";
import { asArray, asObject, asString, type JsonObject } from "../../../core/json.js";
import { linesOf } from "./lines.js";
import type { BridgeMessage, BridgeRequest, Model, TurnRequest } from "./protocol.js";
import { type Server, startServer } from "./server.js";
import { OpenWork } from "./work.js";

/** A model may be newer than the list that it is built with, or be on a local server that it has yet to find. */
const MODEL_WAIT_MS = 12_000;

const input = linesOf(process.stdin);
const read = async (): Promise<unknown> => JSON.parse(String((await input.next()).value ?? null));
const print = (message: BridgeMessage | JsonObject): void => void process.stdout.write(`${JSON.stringify(message)}\n`);

async function runTurn(server: Server, request: TurnRequest): Promise<void> {
  const { session, model, text, skill, command } = request;
  const events = await server.events();
  // With no title, it asks the model for one.
  const id = session ?? String(asObject(await server.call("POST", "session", { title: "trial", model })).id);
  print({ type: "session", id });
  if (command) await server.call("POST", `session/${id}/command`, { name: command, text });
  else await server.call("POST", `session/${id}/prompt`, { text, skills: skill ? [{ id: skill }] : undefined });

  const work = new OpenWork();
  for await (const event of events) {
    const [type, data] = [String(event.type), asObject(event.data)];
    if (type.startsWith("session.") && !type.endsWith(".delta")) print({ type, data });
    if (type === "form.created") await fillIn(server, asObject(data.form));
    // It asks only about what its permissions do not deny.
    if (type === "permission.asked")
      await server.call("POST", `session/${String(data.sessionID)}/permission/${String(data.id)}/reply`, {
        decision: "once",
      });
    if (work.isOverAfter(type, data)) return print({ type: "end" });
  }
  throw new Error("its server ended before the turn did");
}

async function waitFor(server: Server, { providerID, id }: Model): Promise<void> {
  for (const end = Date.now() + MODEL_WAIT_MS; Date.now() < end; await delay(200)) {
    const models = asArray(await server.call("GET", "model")).map(asObject);
    if (models.some((each) => each.providerID === providerID && each.id === id)) return;
  }
}

/** Any form but the model's questions is cancelled, as `opencode run` does. */
async function fillIn(server: Server, { id, sessionID, metadata, fields }: JsonObject): Promise<unknown> {
  const path = `session/${String(sessionID)}/form/${String(id)}`;
  if (asObject(metadata).kind !== "question") return server.call("DELETE", path);
  const answer: JsonObject = {};
  for (const { key, description, type } of asArray(fields).map(asObject)) {
    print({ type: "question", text: asString(description) ?? "" });
    const said = await read();
    if (said === null) throw new Error("a question has no answer");
    answer[String(key)] = type === "multiselect" ? [said] : said;
  }
  return server.call("POST", `${path}/reply`, { answer });
}

let server: Server | undefined;
try {
  const request = (await read()) as BridgeRequest;
  server = await startServer(process.argv[2] ?? "");
  // Until this has answered, its lists of models, skills and commands may be incomplete.
  await server.call("GET", "integration");
  if (request.model) await waitFor(server, request.model);
  if ("get" in request) print({ type: "answer", data: await server.call("GET", request.get) });
  else await runTurn(server, request);
} catch (error) {
  print({ type: "failure", message: messageOf(error) });
}
await server?.close();
process.stdin.destroy();
