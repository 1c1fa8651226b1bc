import { join } from "node:path";
import type { EventOf } from "../../core/event.js";
import { asNumber, asObject, asString, asStrings, type JsonObject, tryParseJson } from "../../core/json.js";
import { cutShort, faultOf, faultOfStatus } from "../../model/faults.js";
import { readInside } from "../../sandbox/home.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { splitLines } from "../../system/lines.js";
import type { Environment } from "../../system/process.js";

const LOG = ".gemini/telemetry.log";

/** Only its telemetry says why a reply ended. These outrank a workspace's settings, and send it to a file in the fresh HOME. */
export function telemetryVariables({ home }: Sandbox): Environment {
  return {
    GEMINI_TELEMETRY_ENABLED: "true",
    GEMINI_TELEMETRY_TARGET: "local",
    GEMINI_TELEMETRY_OUTFILE: join(home, LOG),
    GEMINI_TELEMETRY_LOG_PROMPTS: "false",
  };
}

/** An error if its last reply was cut short, or if a subagent's provider failed it. Its stream has both as successes. */
export async function* hiddenFaults(sandbox: Sandbox): AsyncGenerator<EventOf<"error">> {
  let reasons: string[] = [];
  /** The latest record of each subagent's requests, by its id. */
  const requests = new Map<unknown, JsonObject>();
  for await (const record of recordsOf(sandbox)) {
    const { role, finish_reasons, prompt_id, agent_id, terminate_reason } = record;
    if (role === "main" && finish_reasons) reasons = asStrings(finish_reasons);
    if (role === "subagent") requests.set(String(prompt_id).split("#")[0], record);
    const { error, status_code } = asObject(terminate_reason === "ERROR" && requests.get(agent_id));
    const said = asString(error);
    if (said) return yield { type: "error", kind: faultOf(said, faultOfStatus(asNumber(status_code))), message: said };
  }
  const message = reasons.map(cutShort).find(Boolean);
  if (message) yield { type: "error", kind: "other", message };
}

async function* recordsOf(sandbox: Sandbox): AsyncGenerator<JsonObject> {
  let record = "";
  // The records are indented, so each ends with a brace on a line of its own.
  for await (const { text } of splitLines(readInside(sandbox, join(sandbox.home, LOG)))) {
    record += text;
    if (text.trimEnd() !== "}") continue;
    yield asObject(asObject(tryParseJson(record)).attributes);
    record = "";
  }
}
