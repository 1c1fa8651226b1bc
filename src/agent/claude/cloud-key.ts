// A cloud's plain key is not signed for a host, so a relay can hold it.
import type { Environment } from "../../system/process.js";
import { pickVariables } from "../../system/programs.js";
import { BEDROCK_KEY, hasUsualAwsHosts, regionVariable } from "../login/aws-key.js";
import type { Provider } from "../login/route.js";

type Address = Pick<Provider, "url" | "hostFor">;

export const FOUNDRY_RESOURCE = "ANTHROPIC_FOUNDRY_RESOURCE";

/** By selector. Mantle is not here, since Claude Code asks for other features once it is given another address for it. */
const KEYED: Record<string, { keys: string[]; usual(env: Environment): Address | undefined }> = {
  CLAUDE_CODE_USE_BEDROCK: { keys: [BEDROCK_KEY], usual: bedrock },
  CLAUDE_CODE_USE_ANTHROPIC_AWS: {
    keys: ["ANTHROPIC_AWS_API_KEY"],
    usual(env) {
      const region = regionVariable(env);
      return region ? { url: `https://aws-external-anthropic.${region}.api.aws` } : undefined;
    },
  },
  CLAUDE_CODE_USE_FOUNDRY: {
    keys: ["ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN"],
    usual: ({ [FOUNDRY_RESOURCE]: resource }) =>
      resource ? { url: `https://${resource}.services.ai.azure.com/anthropic` } : undefined,
  },
};

/** Undefined where there is no such key, or only Claude Code can tell where it goes. `env` names the cloud's files. */
export function keyedProvider(selector: string, urlVariable: string, env: Environment): Provider | undefined {
  const keyed = KEYED[selector];
  const keys = pickVariables(env, keyed?.keys ?? []);
  if (Object.keys(keys).length === 0) return undefined;
  // A profile's region also chooses the names of Bedrock's models.
  if (BEDROCK_KEY in keys && (!hasUsualAwsHosts(env) || (env.AWS_CONFIG_FILE && !regionVariable(env))))
    return undefined;
  const url = env[urlVariable];
  const address = url ? { url } : keyed?.usual(env);
  return address && { ...address, urlVariable, keys };
}

/** Its models are listed at one host and called at another. */
function bedrock(env: Environment): Address | undefined {
  const region = regionVariable(env) ?? "us-east-1";
  if ((env.ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION || region) !== region) return undefined;
  const urlOf = (service: string): string => `https://${service}.${region}.amazonaws.com`;
  return {
    url: urlOf("bedrock-runtime"),
    hostFor: async (path) => new URL(urlOf(/^\/inference-profiles\b/.test(path) ? "bedrock" : "bedrock-runtime")),
  };
}
