import type { EventOf } from "../../../core/event.js";
import { asArray, asObject, asString, extractJson } from "../../../core/json.js";
import { MiB } from "../../../core/limits.js";
import type { Sandbox } from "../../../sandbox/sandbox.js";
import { type Environment, finish } from "../../../system/process.js";
import { usageOf } from "../usage.js";

const EXPORT_LIMITS = { timeoutMs: 30_000, maxOutput: 64 * MiB };

/** What a subagent's replies took, from OpenCode's own record of its session. */
export async function usageOfSession(
  session: string,
  program: string,
  sandbox: Sandbox,
  env: Environment,
): Promise<EventOf<"usage">[]> {
  const { stdout } = await finish(sandbox.start([program, "export", session], env), EXPORT_LIMITS);
  const replies = asArray(asObject(extractJson(stdout)).messages).map((message) => asObject(asObject(message).info));
  return replies.filter(({ tokens }) => tokens).map((reply) => ({ ...usageOf(reply), model: asString(reply.modelID) }));
}
