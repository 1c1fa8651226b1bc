import { asArray, type JsonObject } from "../core/json.js";

/** A `hooks` object in Claude Code's protocol, with `command` after the event's other hooks. The same one if there is no command. */
export function withCommandHook(
  hooks: JsonObject,
  event: string,
  command: string | undefined,
  matcher?: string,
): JsonObject {
  if (!command) return hooks;
  return { ...hooks, [event]: [...asArray(hooks[event]), { matcher, hooks: [{ type: "command", command }] }] };
}
