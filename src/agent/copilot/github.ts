// Copilot CLI sends a GitHub token to two hosts: GitHub's API, for the account and its policies, and the host of the models.
import { asObject, asString, asStrings } from "../../core/json.js";
import type { Environment } from "../../system/process.js";
import type { Provider } from "../login/route.js";

export const TOKENS = ["COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"];
/** A company's GitHub has a host of its own, and its token is for no other. */
export const HOSTS = ["COPILOT_GH_HOST", "GH_HOST"];

/** The token also opens the user's repositories at both hosts, and buys other tokens. So the relay passes on these paths alone. */
const OF_ACCOUNT = /^\/(copilot_internal\/(?!\w*token)\w+|copilot\/mcp_registry)(\?|$)/;
const OF_MODELS = /^\/(models|auto|chat\/completions|responses|v1\/messages|embeddings)(\/\w[\w.-]*)*(\?|$)/;

/** Copilot CLI treats each kind of token in its own way. */
const KIND = /^(gh[a-z]|github_pat)_/;
const CLASSIC = "ghp_";
/** A workflow's token has no account to ask about. */
const OF_WORKFLOW = "ghs_";

/** The variable whose token Copilot CLI would use. It passes over a classic one. */
export function tokenVariable(env: Environment): string | undefined {
  return TOKENS.find((name) => env[name] && !env[name].startsWith(CLASSIC));
}

/** GitHub's API, and where the models are unless the account says otherwise. */
function addressesOf(env: Environment): { url: string; usual: string } {
  const host = (HOSTS.map((name) => env[name]).find(Boolean) ?? "github.com").replace(/^https?:\/\/|\/+$/g, "");
  const usual = host.endsWith(".ghe.com") ? `https://copilot-api.${host}` : "https://api.githubcopilot.com";
  return { url: `https://api.${host}`, usual };
}

/** What a network limit must let through for a login that is not relayed. */
export function gitHubEndpoints(env: Environment): string[] {
  return asStrings([...Object.values(addressesOf(env)), env.COPILOT_API_URL, "https://*.githubcopilot.com"]);
}

export function gitHubProvider(variable: string, env: Environment): Provider {
  const token = env[variable] ?? "";
  const { url, usual } = addressesOf(env);
  let models = env.COPILOT_API_URL ?? (token.startsWith(OF_WORKFLOW) ? usual : undefined);
  return {
    url,
    keys: { [variable]: token },
    forms: { [variable]: { prefix: KIND.exec(token)?.[0] } },
    async hostFor(path) {
      if (OF_ACCOUNT.test(path)) return new URL(url);
      if (!OF_MODELS.test(path)) return undefined;
      models ??= await modelsOfAccount(url, token, env);
      return new URL(models ?? usual);
    },
  };
}

/** What leads Copilot CLI to a relay. With the second, a workflow's token would be sent to where it has no use. */
export function relayVariables(relay: string, token: string): Environment {
  return { COPILOT_API_URL: relay, COPILOT_DEBUG_GITHUB_API_URL: token.startsWith(OF_WORKFLOW) ? undefined : relay };
}

/** Each plan has a host of its own. */
async function modelsOfAccount(api: string, token: string, env: Environment): Promise<string | undefined> {
  const { fetchFor } = await import("../../model/http.js");
  const url = new URL("/copilot_internal/user", api);
  const answer = await fetchFor(url, env)(url, { headers: { authorization: `Bearer ${token}` } });
  // The models' host refuses the token too, and the agent reports that as a bad login.
  if (answer.status === 401 || answer.status === 403) return undefined;
  if (!answer.ok) throw new Error(`the request for your account got status ${answer.status}`);
  return asString(asObject(asObject(await answer.json()).endpoints).api);
}
