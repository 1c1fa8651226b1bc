// A subagent that has the name of one of OpenCode's own agents would take over that one's limits, or its place.
import type { AgentEvent } from "../../core/event.js";

const BUILT_IN = ["build", "plan", "general", "explore", "title", "summary", "compaction"];

export function installedName(stated: string): string {
  return BUILT_IN.includes(stated) ? `${stated}-subagent` : stated;
}

/** Checks know a subagent by the name that its author gave it. */
export function withStatedName(event: AgentEvent): AgentEvent {
  if (event.type !== "tool_call" || event.tool !== "Task") return event;
  const stated = BUILT_IN.find((name) => installedName(name) === event.input.subagent_type);
  return stated ? { ...event, input: { ...event.input, subagent_type: stated } } : event;
}
