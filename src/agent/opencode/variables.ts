// The variables that OpenCode reads, most of them for one provider.
import type { Environment } from "../../system/process.js";

export const QUIET = { OPENCODE_DISABLE_AUTOUPDATE: "1", OPENCODE_DISABLE_LSP_DOWNLOAD: "1" };

export const COMMON_PROVIDERS = ["opencode", "anthropic", "openai", "google", "openrouter"];

/** Where the key is not named after the provider, or other variables say where it goes. The first match counts. */
const EXCEPTIONS: [provider: RegExp, key: string, ...others: string[]][] = [
  [/^alibaba(-cn)?$/, "DASHSCOPE_API_KEY"],
  [/^alibaba-coding-plan/, "ALIBABA_CODING_PLAN_API_KEY"],
  [/^azure$/, "AZURE_API_KEY", "AZURE_RESOURCE_NAME"],
  [/^azure-cognitive-services$/, "AZURE_COGNITIVE_SERVICES_API_KEY", "AZURE_COGNITIVE_SERVICES_RESOURCE_NAME"],
  [/^cloudflare-ai-gateway$/, "CLOUDFLARE_API_TOKEN", "CLOUDFLARE_ACCOUNT_ID", "CLOUDFLARE_GATEWAY_ID"],
  [/^cloudflare-workers-ai$/, "CLOUDFLARE_API_KEY", "CLOUDFLARE_ACCOUNT_ID"],
  [/^databricks$/, "DATABRICKS_TOKEN", "DATABRICKS_HOST"],
  [/^digitalocean$/, "DIGITALOCEAN_ACCESS_TOKEN"],
  [/^fireworks-ai$/, "FIREWORKS_API_KEY"],
  [/^github-copilot$/, "GITHUB_TOKEN"],
  [/^gitlab$/, "GITLAB_TOKEN", "GITLAB_INSTANCE_URL", "GITLAB_AI_GATEWAY_URL"],
  [/^google$/, "GOOGLE_GENERATIVE_AI_API_KEY"],
  [/^huggingface$/, "HF_TOKEN"],
  [/^infomaniak$/, "INFOMANIAK_API_KEY", "INFOMANIAK_PRODUCT_ID"],
  [/^kimi-/, "KIMI_API_KEY"],
  [/^minimax/, "MINIMAX_API_KEY"],
  [/^moonshotai/, "MOONSHOT_API_KEY"],
  [/^neon$/, "NEON_AI_GATEWAY_TOKEN", "NEON_AI_GATEWAY_BASE_URL"],
  [/^novita-ai$/, "NOVITA_API_KEY"],
  [/^ollama-cloud$/, "OLLAMA_API_KEY"],
  [/^opencode-go$/, "OPENCODE_API_KEY"],
  [/^sap-ai-core$/, "AICORE_SERVICE_KEY", "AICORE_DEPLOYMENT_ID", "AICORE_RESOURCE_GROUP"],
  [/^snowflake-cortex$/, "SNOWFLAKE_CORTEX_PAT", "SNOWFLAKE_ACCOUNT"],
  [/^stepfun/, "STEPFUN_API_KEY"],
  [/^togetherai$/, "TOGETHER_API_KEY"],
  [/^vercel$/, "AI_GATEWAY_API_KEY"],
  [/^watsonx$/, "WATSONX_AI_APIKEY", "WATSONX_AI_PROJECT_ID"],
  [/^xiaomi/, "XIAOMI_API_KEY"],
  [/^(zai|zhipuai)(-|$)/, "ZHIPU_API_KEY"],
];

export const COMMON_KEYS = COMMON_PROVIDERS.map((name) => variablesOf(name).key);

/** The variables that OpenCode may take for the key of some provider. */
export function keysIn(env: Environment): string[] {
  const mayBeKey = (name: string): boolean => name.endsWith("_API_KEY") || EXCEPTIONS.some(([, key]) => key === name);
  return Object.keys(env).filter((name) => mayBeKey(name) && env[name]);
}

export function variablesOf(provider: string): { key: string; others: string[] } {
  const usual = `${provider.toUpperCase().replace(/\W/g, "_")}_API_KEY`;
  const [, key = usual, ...others] = EXCEPTIONS.find(([names]) => names.test(provider)) ?? [];
  return { key, others };
}
