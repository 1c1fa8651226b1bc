// OpenCode offers its image tool while any provider of the user's has an image model. A trial has only one of those providers.
import { asArray, asObject, deepMerge, type JsonObject } from "../../../core/json.js";
import type { Environment } from "../../../system/process.js";
import { type Choice, partsOf } from "../provider.js";
import { literalJson } from "../trial-config.js";
import { keysIn } from "../variables.js";
import type { Listing } from "./ask.js";
import { CONSOLE_KEY } from "./console.js";

const CONNECTS_VERTEX = /^(GOOGLE_CLOUD|GOOGLE_VERTEX|GCP|GCLOUD)_PROJECT$/;
const STAND_IN = "skilltrial";
const NOWHERE = { apiKey: "none", baseURL: "none:" };

/** Whether OpenCode lists an image model for the providers that a trial lacks. It is asked with no real key, and reaches no provider. */
export async function lacksImageModel(
  { user, model, env: given }: Choice,
  env: Environment,
  list: Listing,
): Promise<boolean> {
  const { entries, limits, withAccount } = user;
  const names = [...keysIn(env), ...Object.keys(env).filter((name) => env[name] && CONNECTS_VERTEX.test(name))];
  // With this key in a variable, it would ask the Console.
  const lacked = names.filter((name) => given[name] === undefined && name !== CONSOLE_KEY);
  const imageModelsOf = (provider: string): [string, JsonObject][] =>
    entries
      .flatMap(({ name, entry }) => (name === provider ? Object.entries(asObject(entry.models)) : []))
      .flatMap(([id, stated]) => {
        const { type, disabled } = asObject(stated);
        return type === "image" ? [[id, { type, disabled }]] : [];
      });
  const connected = [...withAccount, ...entries.map(({ name }) => name), ...(env[CONSOLE_KEY] ? ["opencode"] : [])];
  const providers = connected
    .filter((name) => name !== partsOf(model)[1] || imageModelsOf(name).length > 0)
    .map((name) => [name, { settings: NOWHERE, models: Object.fromEntries(imageModelsOf(name)) }]);
  if (!user.allowsImages || lacked.length + providers.length === 0) return false;
  const variables = {
    ...Object.fromEntries(lacked.map((name) => [name, NOWHERE.apiKey])),
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    OPENCODE_CONFIG_CONTENT: literalJson({ ...limits, providers: Object.fromEntries(providers) }),
  };
  return (await list({ get: "model?types=image" }, variables)).length > 0;
}

/** Adds an image model that is nowhere. The model can then choose the tool as it would for the user, and that ends the trial. */
export function withStandIn(config: JsonObject): JsonObject {
  const image = { type: "image", capabilities: { tools: false, input: ["text", "image"], output: ["image"] } };
  const provider = { package: "@opencode/ai/providers/openai", settings: NOWHERE, models: { image } };
  const policies = [...asArray(config.policies), { action: "provider.use", resource: STAND_IN, effect: "allow" }];
  return { ...deepMerge(config, { providers: { [STAND_IN]: provider } }), policies };
}
