import { messageOf, UserError } from "../../core/errors.js";
import type { AgentEvent, EventOf } from "../../core/event.js";
import type { Environment } from "../../system/process.js";
import type { Conversation } from "../agent.js";
import type { Login } from "./login.js";
import { LOGIN_FIX } from "./stream.js";

/** The variables that a login has to be given afresh, or the reason why they cannot be had. */
export async function renewed({ renew }: Login): Promise<{ env: Environment } | EventOf<"error">> {
  try {
    return { env: (await renew?.()) ?? {} };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { type: "error", kind: "auth", message: `${messageOf(error)}. ${LOGIN_FIX}` };
  }
}

/** A fault's message, with the way to mend this login in place of the usual one. */
export function withFix(message: string, { fix = LOGIN_FIX }: Login): string {
  return message.replace(LOGIN_FIX, () => fix);
}

/** A conversation that starts with its first turn, once the login has been renewed. */
export function onceRenewed(login: Login, signal: AbortSignal, open: (env: Environment) => Conversation): Conversation {
  let conversation: Conversation | undefined;
  const mended = (event: AgentEvent): AgentEvent =>
    event.type === "error" ? { ...event, message: withFix(event.message, login) } : event;
  return {
    async *send(turn) {
      if (!conversation) {
        const fresh = await renewed(login);
        if (!("env" in fresh)) return yield mended(fresh);
        if (signal.aborted) return;
        conversation = open(fresh.env);
      }
      for await (const event of conversation.send(turn)) yield mended(event);
    },
    close: async () => (await conversation?.close()) ?? { code: 0, stderr: "" },
    doing: () => conversation?.doing?.(),
    unreported: () => conversation?.unreported?.() ?? [],
  };
}
