import { UserError } from "../core/errors.js";
import type { Environment } from "../system/process.js";

const APIS = {
  anthropic: { key: "ANTHROPIC_API_KEY", url: "ANTHROPIC_BASE_URL", defaultUrl: "https://api.anthropic.com" },
  openai: { key: "OPENAI_API_KEY", url: "OPENAI_BASE_URL", defaultUrl: "https://api.openai.com/v1" },
};

type Api = keyof typeof APIS;

/** Gateways to Anthropic's API take their key as a bearer token. */
const BEARER = "ANTHROPIC_AUTH_TOKEN";

/** A `Name: value` on each line. */
export const HEADERS = "ANTHROPIC_CUSTOM_HEADERS";

export const ENDPOINT_VARIABLES = [...Object.values(APIS).flatMap(({ key, url }) => [key, url]), BEARER, HEADERS];

/** Where a model is served, and how to talk to it. */
export interface Endpoint {
  api: Api;
  model: string;
  url: string;
  /** Local servers need none. */
  key?: string;
  keyVariable: string;
  isBearer?: boolean;
}

/**
 * `anthropic:<id>` and `openai:<id>` name the API. A bare id goes to the one API that is set up, or,
 * when both are, to Anthropic's if it starts with `claude`.
 */
export function resolveEndpoint(name: string, env: Environment): Endpoint {
  const [, prefix, model = name] = /^(anthropic|openai):(.+)$/.exec(name) ?? [];
  const isSetUp = (api: Api): boolean => Boolean(env[APIS[api].key] || env[APIS[api].url]);
  const order: [Api, Api] = model.startsWith("claude") ? ["anthropic", "openai"] : ["openai", "anthropic"];
  const api = (prefix as Api | undefined) ?? order.find(isSetUp) ?? order[0];
  const { key, url, defaultUrl } = APIS[api];
  if (!isSetUp(api)) {
    throw new UserError({
      code: "no-login",
      message: `There is no key for the model "${name}".`,
      fix: `Set ${key}, or set ${url} to a local server.`,
    });
  }
  const base = (env[url] || defaultUrl).replace(/\/+$/, "");
  if (!/^https?:\/\//.test(base) || !URL.canParse(base)) {
    throw new UserError({
      code: "bad-endpoint",
      message: `${url} is not a web address.`,
      fix: `Write it like ${defaultUrl}.`,
    });
  }
  // Anthropic's own clients take the address without the version.
  const versioned = api === "anthropic" && !base.endsWith("/v1") ? `${base}/v1` : base;
  if (api === "anthropic" && env[BEARER])
    return { api, model, url: versioned, key: env[BEARER], keyVariable: BEARER, isBearer: true };
  return { api, model, url: versioned, key: env[key] || undefined, keyVariable: key };
}
