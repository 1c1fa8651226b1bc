import type { AgentFault } from "../core/event.js";

/**
 * What providers say, as codes and in words, since most agents pass on only the words. The first
 * that matches decides. A status alone misleads: spent credit comes as 400 or 429, and an unknown model as 400.
 */
const SHAPES: [AgentFault, RegExp][] = [
  [
    "quota",
    /insufficient_quota|billing_(error|hard_limit|not_active)|usage_limit_(reached|exceeded)|spend_limit_|credit_balance_exhausted/,
  ],
  ["quota", /hit your (\w+ )?limit|usage credits required|QUOTA_EXHAUSTED|exhausted your capacity|no prepaid credits/i],
  [
    "quota",
    /credit balance|insufficient (credits|balance)|reached your (\w+ ){0,2}API usage limits|spend(ing)? (limit|cap)/i,
  ],
  ["quota", /budget_exceeded|budget has been exceeded|ExceededBudget|out of extra usage/i],
  ["quota", /PerDay|daily (quota|limit)|(requests|tokens) per day/i],
  // Google words its limits for one minute in the same way, and adds where to read about rate limits or when to retry.
  ["quota", /^(?!.*(rate-limits|retry in|PerMinute|RESOURCE_EXHAUSTED)).*exceeded your current quota/is],
  [
    "auth",
    /account_deactivated|API_KEY_INVALID|(organization|account) (has been|is|was) (disabled|deactivated|suspended)/i,
  ],
  [
    "auth",
    /API key (not valid|expired)|ExpiredToken|invalid_grant|(load|resolve) (the default |AWS )?credentials|AWS (credentials expired|authentication failed)/i,
  ],
  [
    "config",
    /DeploymentNotFound|issue with the selected model|not a recognized model|ModelNotFound|model is not supported/i,
  ],
  [
    "config",
    /model_not_found|\bmodel\b.{0,100} (does not exist|is not found)|is not a valid model|model identifier is invalid/i,
  ],
  ["config", /not available with the Claude \w+ plan|invalid model name|on-demand throughput isn.t supported/i],
  [
    "rate_limit",
    /overloaded|rate_limit_(error|exceeded)|rate limit (reached|exceeded)|slow_down|ThrottlingException|ModelNotReadyException|MODEL_CAPACITY_|temporarily limiting|RESOURCE_EXHAUSTED/i,
  ],
];

const STATUSES: Record<number, AgentFault> = {
  401: "auth",
  402: "quota",
  403: "auth",
  404: "config",
  429: "rate_limit",
  503: "rate_limit",
  529: "rate_limit",
};

export function faultOfStatus(status: number | undefined): AgentFault {
  return STATUSES[status ?? 0] ?? "other";
}

/** What a provider's error means for the run. `stated` is what its status, or the agent, makes of it. */
export function faultOf(said: string, stated: AgentFault): AgentFault {
  if (stated !== "other" && stated !== "rate_limit") return stated;
  return SHAPES.find(([, shape]) => shape.test(said))?.[0] ?? stated;
}

/** Why a reply that ended for this reason is not the model's whole answer, if it is not. */
export function cutShort(reason: string | undefined): string | undefined {
  if (/^(length|max_tokens|model_context_window_exceeded)$/.test(reason ?? ""))
    return "the model's reply was cut off at its token limit";
  return /^(content[-_]filter|refusal)$/.test(reason ?? "")
    ? "the model's reply was stopped by its provider's content filter"
    : undefined;
}
