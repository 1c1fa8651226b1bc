// Which model answers, and how. Besides the login, these are all of the user's settings that carry over.
import { asObject, asString, type JsonObject } from "../../core/json.js";
import type { Environment } from "../../system/process.js";
import type { AskSettings } from "./ask-settings.js";
import { type ClaudeSettings, matching, variablesOf } from "./settings.js";

export const MODEL_VARIABLES = new RegExp(
  `^(${[
    "ANTHROPIC_(MODEL|BETAS|DEFAULT_\\w+|SMALL_FAST_MODEL\\w*|CUSTOM_MODEL_\\w+)",
    "CLAUDE_CODE_(EFFORT_LEVEL|ALWAYS_ENABLE_EFFORT|SUBAGENT_MODEL|MAX_(OUTPUT|CONTEXT)_TOKENS|AUTO_COMPACT_WINDOW)",
    "CLAUDE_CODE_(EXTRA_BODY|ATTRIBUTION_HEADER|DISABLE_(EXPERIMENTAL_BETAS|(ADAPTIVE_)?THINKING|1M_CONTEXT))",
    "MAX_THINKING_TOKENS|DISABLE_(PROMPT_CACHING\\w*|INTERLEAVED_THINKING)|ENABLE_TOOL_SEARCH",
  ].join("|")})$`,
);
const MODEL_SETTINGS = ["effortLevel", "maxEffortLevel", "modelSettings", "modelOverrides", "alwaysThinkingEnabled"];
const EFFORTS = ["low", "medium", "high", "xhigh", "max"];

/** Unsets all that would outrank or cap `--effort`. */
export const NO_OWN_EFFORT = {
  settings: { maxEffortLevel: undefined, modelSettings: undefined },
  variables: { CLAUDE_CODE_EFFORT_LEVEL: undefined },
};

export type ModelChoices = { settings: JsonObject; variables: Environment };

export async function modelChoices(
  { env, values, isEffortOfUser }: ClaudeSettings,
  model: string | null,
  ask: AskSettings,
): Promise<ModelChoices> {
  const settings = Object.fromEntries(Object.entries(values).filter(([key]) => MODEL_SETTINGS.includes(key)));
  const variables = matching(env, MODEL_VARIABLES);
  if (isEffortOfUser) {
    // Newer models pass over this key in the user's own file, and would not in the one that a trial gets.
    const { effortLevel, modelOverrides } = settings;
    const others = { ...variables, ANTHROPIC_MODEL: model ?? undefined, ...NO_OWN_EFFORT.variables };
    const { applied } = await ask({ effortLevel: "low", modelOverrides }, others);
    settings.effortLevel = applied && asObject(applied).effort !== "low" ? undefined : effortLevel;
  }
  return { settings, variables };
}

/** The levels that `--effort` can have under an administrator's settings. */
export function effortsUnder(managed: JsonObject): string[] {
  const fixed = variablesOf(managed).CLAUDE_CODE_EFFORT_LEVEL;
  if (fixed) return [fixed];
  return EFFORTS.slice(0, EFFORTS.indexOf(asString(managed.maxEffortLevel) ?? "") + 1 || undefined);
}
