import type { CheckType } from "../checks/define.js";
import { ANY_TOOL } from "../checks/define.js";
import { skipped } from "../checks/grades.js";
import { DELEGATING_TOOLS, namesTool, toolKey } from "../core/event.js";
import type { JsonObject } from "../core/json.js";
import { parseMcpName } from "../core/mcp.js";
import type { Grade } from "../core/outcome.js";
import { isGraded } from "../core/outcome.js";
import type { Evidence } from "../core/trial.js";

/** A grade that rests on the absence of calls which the agent could not have shown is no grade. */
export function unlessUnseen(type: CheckType, params: JsonObject, grade: Grade, evidence: Evidence): Grade {
  if (!isGraded(grade.outcome)) return grade;
  const { unseen = {} } = evidence;
  const reasons = new Map(Object.entries(unseen).map(([tool, reason]) => [toolKey(tool), reason]));
  const tools = type.restsOnTools?.(params, grade.outcome === "pass") ?? [];
  const reason = tools
    .map(toolKey)
    // The call that starts a subagent is seen, even where the subagent's own are not.
    .map(
      (tool) => reasons.get(tool) ?? (DELEGATING_TOOLS.map(toolKey).includes(tool) ? undefined : reasons.get(ANY_TOOL)),
    )
    .find(Boolean);
  // A call that was made is evidence, whether or not the agent could serve it.
  const absent =
    grade.step !== undefined && type.countsAttempts
      ? undefined
      : tools.find((tool) => tool !== ANY_TOOL && isOffered(tool, evidence) === false);
  const why = reason ?? (absent && `${absent} was not on offer in this trial`);
  return why ? skipped(why) : grade;
}

/** Undefined where the agent does not say what it offers. */
function isOffered(name: string, { tools, mcpTools }: Evidence): boolean | undefined {
  if ([...(tools ?? []), ...(mcpTools ?? [])].some((tool) => namesTool(name, tool))) return true;
  return tools || (mcpTools && parseMcpName(name)) ? false : undefined;
}
