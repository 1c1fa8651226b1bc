// Where no model is named, OpenCode chooses a provider by itself. A trial lacks the entries and the rarer keys that it would go by.
import { UserError } from "../../core/errors.js";
import { statOf } from "../../system/files.js";
import type { Environment } from "../../system/process.js";
import { foldersOf, type OpenCodeConfig } from "./config.js";
import type { OpenCodeQuestions } from "./questions.js";
import { COMMON_PROVIDERS, keysIn, variablesOf } from "./variables.js";

/** The providers whose keys it would choose among. Throws a `UserError` where a trial could choose otherwise than the user's OpenCode. */
export async function candidateProviders(
  { providerNames, lists }: OpenCodeConfig,
  env: Environment,
  hasStoredLogin: boolean,
  ask: OpenCodeQuestions,
): Promise<string[]> {
  if (providerNames.length > 0) refuse("it sets up a provider");
  if (!ask.mayHaveLogin && statOf(foldersOf(env).dataFolder)) refuse("it may have saved accounts");
  const { enabled_providers: enabled = COMMON_PROVIDERS, disabled_providers: disabled = [] } = lists;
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
