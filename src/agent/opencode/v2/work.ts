import { asObject, type JsonObject } from "../../../core/json.js";

/**
 * Tells from the server's events when a turn is over. A session is idle while a subagent or a command works in the background,
 * and goes on once that has reported.
 */
export class OpenWork {
  state: "working" | "awaits a command" | "over" = "working";
  readonly #running = new Set<unknown>();
  /** The session of each message that has yet to reach it. */
  readonly #addressees = new Map<unknown, unknown>();
  /** The ids of the subagents and of the commands in the background. */
  readonly #subagents = new Set<unknown>();
  readonly #commands = new Set<unknown>();
  /** The line of every command that has not ended, by id. */
  readonly #alive = new Map<unknown, string>();

  /** Those in the background that have not ended. */
  get commands(): { id: unknown; text: string }[] {
    return [...this.#alive].flatMap(([id, text]) => (this.#commands.has(id) ? { id, text } : []));
  }

  /** A session that fails ends the turn too. */
  follow(type: string, data: JsonObject): void {
    const { sessionID, inboxID, item, metadata } = data;
    switch (type) {
      case "shell.created": {
        const { id, command } = asObject(data.info);
        this.#alive.set(id, String(command));
        break;
      }
      case "shell.exited":
      case "shell.deleted":
        this.#alive.delete(data.id);
        break;
      case "session.inbox.enqueued": {
        const { childID, shellID } = asObject(asObject(asObject(item).payload).metadata);
        const isAwaited = this.#commands.delete(shellID);
        if (childID || isAwaited || asObject(item).type === "user") this.#addressees.set(inboxID, sessionID);
        this.#subagents.delete(childID);
        break;
      }
      case "session.inbox.delivered":
      case "session.inbox.cancelled":
        this.#addressees.delete(inboxID);
        break;
      case "session.execution.started":
        this.#running.add(sessionID);
        this.state = "working";
        break;
      case "session.tool.success": {
        const { sessionID: child, shellID, status } = asObject(metadata);
        if (this.#running.has(child) || [...this.#addressees.values()].includes(child)) this.#subagents.add(child);
        if (shellID && status === "running") this.#commands.add(shellID);
        break;
      }
      case "session.execution.succeeded":
        this.#running.delete(sessionID);
        if (this.#running.size + this.#addressees.size + this.#subagents.size === 0)
          this.state = this.#commands.size > 0 ? "awaits a command" : "over";
        break;
      case "session.execution.failed":
      case "session.execution.interrupted":
        this.state = "over";
    }
  }
}
