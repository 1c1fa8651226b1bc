// With a key for OpenCode Console in a variable, version 2 fetches its organization's providers, and bills those to that key.
import { asObject, type JsonObject } from "../../../core/json.js";
import { type OpenCodeConfig, type StatedEntry, withPolicies } from "../config.js";

export const CONSOLE_KEY = "OPENCODE_API_KEY";

/** `supplied` is the config that it has fetched. A trial cannot fetch that, since it lacks the real key. */
export function withSupplied(config: OpenCodeConfig, supplied: JsonObject): OpenCodeConfig {
  const source = { file: "OpenCode Console", isOwn: true, key: "providers" };
  const hasAddress = (name: string): boolean =>
    config.entries.some((own) => own.name === name && asObject(own.entry.settings ?? own.entry.options).baseURL);
  const entries = Object.entries(asObject(supplied.providers)).map(
    ([name, entry]): StatedEntry => ({
      ...source,
      name,
      entry: hasAddress(name) ? withoutAddresses(entry) : asObject(entry),
    }),
  );
  const byKey = { env: [CONSOLE_KEY], settings: { apiKey: `{env:${CONSOLE_KEY}}` } };
  return {
    ...config,
    // The user's entries outrank the Console's, but not in the key.
    entries: [...entries, ...config.entries, ...entries.map((each) => ({ ...each, entry: byKey }))],
    limits: withPolicies(config.limits, [supplied]),
  };
}

/** The user's address for a provider outranks those that the Console has for its models too. */
function withoutAddresses(entry: unknown): JsonObject {
  return JSON.parse(JSON.stringify(entry, (key, value) => (key === "baseURL" ? undefined : value)));
}
