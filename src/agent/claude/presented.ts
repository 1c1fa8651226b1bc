// Some tools put their content before the user, and the model does not repeat it in words.
import { asArray, asObject, asString, asStrings, type JsonObject } from "../../core/json.js";

export const PRESENTING_TOOLS: unknown[] = ["ExitPlanMode", "ReportFindings"];

/** What the user was shown, from the `tool_use_result` of such a call. */
export function presentedBy({ plan, findings }: JsonObject): string {
  return asString(plan) ?? asArray(findings).map(describeFinding).join("\n");
}

function describeFinding(finding: unknown): string {
  const { file, line, severity, category, verdict, outcome, summary, failure_scenario } = asObject(finding);
  const place = line === undefined ? file : `${file}:${line}`;
  const labels = asStrings([severity, category, verdict, outcome]).join(", ");
  return `- ${place}${labels && ` (${labels})`}: ${summary}\n  ${failure_scenario}`;
}
