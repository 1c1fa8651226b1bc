// Where no model is named, OpenCode chooses a provider by itself. A trial lacks the entries and the rarer keys that it would go by.
import { UserError } from "../../core/errors.js";
import type { Environment } from "../../system/process.js";
import type { OpenCodeConfig } from "./config.js";
import type { OpenCodeQuestions } from "./questions.js";
import { COMMON_PROVIDERS, keysIn, variablesOf } from "./variables.js";

/** The providers whose keys it would choose among. Throws a `UserError` where a trial could choose otherwise than the user's OpenCode. */
export async function candidateProviders(
  { entries, limits }: OpenCodeConfig,
  env: Environment,
  hasStoredLogin: boolean,
  ask: OpenCodeQuestions,
): Promise<string[]> {
  if (ask.version === 2) refuse("version 2 chooses among its saved accounts and free models too");
  if (entries.length > 0) refuse("it sets up a provider");
  const { enabled_providers: enabled = COMMON_PROVIDERS, disabled_providers: disabled = [] } = limits;
  const candidates = COMMON_PROVIDERS.filter(
    (name) => enabled.includes(name) && !disabled.includes(name) && env[variablesOf(name).key],
  );
  if (candidates.length > 0 || hasStoredLogin) return candidates;
  const rareKey = await ask.keyAmong(keysIn(env));
  return rareKey ? refuse(`${rareKey} is set`) : [];
}

function refuse(cause: string): never {
  throw new UserError({
    code: "bad-endpoint",
    message: `OpenCode's config names no model, and since ${cause}, a trial could get another provider than you do.`,
    fix: 'Pass --model <provider>/<id>, or set "model" in that config.',
  });
}
