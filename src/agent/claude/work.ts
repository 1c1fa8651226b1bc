import { asArray, asNumber, asObject, type JsonObject } from "../../core/json.js";

/** Makes Claude Code say when it is idle, which it is not while a report waits to reach the model. */
export const REPORTS_IDLING = { CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: "1" };

/**
 * Tells from Claude Code's messages when a turn is over. After a result, the model is resumed by a workflow, a monitor or a
 * wake-up that it has started, and `claude -p` waits for those too.
 */
export class OpenWork {
  #hasTask = false;
  #hasWakeUp = false;
  /** In this turn, so a result may not be its last. */
  #hasStartedAny = false;

  /** For the reason of a `hung`. */
  get doing(): string | undefined {
    if (this.#hasTask) return "with a workflow or a monitor still running";
    return this.#hasWakeUp ? "before the wake-up that it had scheduled" : undefined;
  }

  isOverAfter({ type, subtype, state, tasks, tool_use_result, wakeup_source }: JsonObject): boolean {
    if (subtype === "background_tasks_changed") {
      // An ambient task is its own housekeeping.
      const hasTask = asArray(tasks).some((task) => !asObject(task).ambient);
      // Beside a task, the model is told to set a wake-up only in case that never reports.
      if (this.#hasTask && !hasTask) this.#hasWakeUp = false;
      this.#hasTask = hasTask;
    }
    const wakesAt = asNumber(asObject(tool_use_result).scheduledFor);
    if (wakesAt !== undefined) this.#hasWakeUp = wakesAt > 0;
    if (wakeup_source === "loop_wakeup") this.#hasWakeUp = false;
    this.#hasStartedAny ||= this.doing !== undefined;
    if (!this.#hasStartedAny) return type === "result";
    const isOver = subtype === "session_state_changed" && state === "idle" && this.doing === undefined;
    this.#hasStartedAny = !isOver;
    return isOver;
  }
}
