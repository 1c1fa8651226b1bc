import { asObject, asString, type JsonObject } from "../../../core/json.js";

/**
 * Tells from the server's events when a turn is over. A session is idle while a subagent works in the background, and goes on
 * once that has reported. The model is told that a command in the background is not waited for.
 */
export class OpenWork {
  readonly #running = new Set<unknown>();
  /** The sessions of subagents in the background. */
  readonly #unreported = new Set<unknown>();
  /** The session of each message that has yet to reach it. */
  readonly #addressees = new Map<unknown, unknown>();

  /** Whether the turn is over with this event. A session that fails ends it too. */
  isOverAfter(type: string, data: JsonObject): boolean {
    const { sessionID, inboxID, item, metadata } = data;
    switch (type) {
      case "session.inbox.enqueued": {
        const child = asString(asObject(asObject(asObject(item).payload).metadata).childID);
        if (child || asObject(item).type === "user") this.#addressees.set(inboxID, sessionID);
        this.#unreported.delete(child);
        return false;
      }
      case "session.inbox.delivered":
      case "session.inbox.cancelled":
        this.#addressees.delete(inboxID);
        return false;
      case "session.execution.started":
        this.#running.add(sessionID);
        return false;
      case "session.tool.success": {
        const child = asObject(metadata).sessionID;
        if (this.#running.has(child) || [...this.#addressees.values()].includes(child)) this.#unreported.add(child);
        return false;
      }
      case "session.execution.succeeded":
        this.#running.delete(sessionID);
        return this.#running.size + this.#addressees.size + this.#unreported.size === 0;
      default:
        return type === "session.execution.failed" || type === "session.execution.interrupted";
    }
  }
}
