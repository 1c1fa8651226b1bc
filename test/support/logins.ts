// A stored login for each pinned agent, with stand-ins on loopback for the services that it is used at.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer, request as forward, type RequestListener, type Server } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { AGENTS, useAgents } from "./agents.js";
import { createProject, type Project, says, skillWith } from "./project.js";
import type { Reply } from "./scripted-model.js";

export const STORED_KEY = "stored-login-key";
export const SCOPES = ["user:inference", "user:profile"];
/** A slow service, so that trials which did not wait for each other would overlap. */
const LATENCY_MS = 1500;

const DOMAINS = [
  "claude.com anthropic.com openai.com googleapis.com eu.rep.googleapis.com example.com",
  "github.com githubcopilot.com business.githubcopilot.com acme.ghe.com",
  "us-east-1.amazonaws.com eu-west-3.amazonaws.com us-east-1.api.aws eu-west-3.api.aws services.ai.azure.com",
  "deepseek.com groq.com cerebras.ai mistral.ai together.xyz x.ai opencode.ai",
].flatMap((line) => line.split(" "));
const SERVED = ["chatgpt.com", "opencode.ai", ...DOMAINS.map((domain) => `*.${domain}`)];

export async function listen(server: Server): Promise<string> {
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Returns the bodies of the requests for a token. `other` answers the rest. */
export async function serveLogins(
  project: Project,
  other: RequestListener = (_, response) => response.writeHead(404).end(),
): Promise<string[]> {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(project.state, name));
  const names = `subjectAltName=${SERVED.map((host) => `DNS:${host}`)}`;
  const [caKey, ca] = ["ca-key.pem", "ca.pem"].map((name) => join(project.state, name));
  const issue = (...args: string[]) =>
    execFileSync("openssl", [..."req -x509 -newkey rsa:2048 -nodes".split(" "), ...args], { stdio: "ignore" });
  issue("-subj", "/CN=authority", "-keyout", caKey, "-out", ca);
  const extensions = ["-addext", names, "-addext", "basicConstraints=CA:FALSE"];
  issue("-subj", "/CN=test", ...extensions, "-CA", ca, "-CAkey", caKey, "-keyout", key, "-out", cert);
  const refreshes: string[] = [];
  const service = createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, async (request, response) => {
    if (!request.url?.endsWith("/token")) return other(request, response);
    refreshes.push((await request.toArray()).join(""));
    const tokens = {
      access_token: "new-access",
      refresh_token: "new-refresh",
      expires_in: 9000,
      scope: SCOPES.join(" "),
    };
    response.writeHead(200, { "content-type": "application/json" });
    setTimeout(() => response.end(JSON.stringify(tokens)), LATENCY_MS);
  });
  const proxy = createServer().on("connect", (_request, socket) => {
    socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
    service.emit("connection", socket);
  });
  const HTTPS_PROXY = await listen(proxy);
  Object.assign(project.env, { HTTPS_PROXY, NO_PROXY: "127.0.0.1", NODE_EXTRA_CA_CERTS: ca, SSL_CERT_FILE: ca });
  return refreshes;
}

export function passOn(incoming, response, url: string): void {
  const { method, headers } = incoming;
  const answer = (answered) => answered.pipe(response.writeHead(answered.statusCode, answered.headers));
  incoming.pipe(forward(url + incoming.url, { method, headers }, answer));
}

/** GitHub, whose model requests go on to the scripted model at `url`. `account` has what differs from the usual one. */
export function gitHub(url: string, account: () => object, supported_endpoints?: string[]): RequestListener {
  const listed = ["gpt-5.4", "gpt-5.4-mini"].map((id) => ({
    id,
    name: id,
    object: "model",
    vendor: "OpenAI",
    version: "1",
    preview: false,
    model_picker_enabled: true,
    supported_endpoints,
    capabilities: { type: "chat", family: "gpt", supports: { tool_calls: true, streaming: true }, limits: {} },
  }));
  return (incoming, response) => {
    if (incoming.method === "POST") return passOn(incoming, response, url);
    const lists = { "/models": { data: listed }, "/copilot/mcp_registry": { mcp_registries: [] } };
    response.writeHead(200, { "content-type": "application/json" });
    response.end(
      JSON.stringify(lists[incoming.url] ?? { login: "dummy", chat_enabled: true, cli_enabled: true, ...account() }),
    );
  };
}

/** Returns Copilot's login file. */
export async function serveGitHub(url: string, token: string, policy = { is_mcp_enabled: true }) {
  const github = createServer(gitHub(url, () => ({ ...policy, endpoints: { api: user.host } })));
  const user = { host: await listen(github), login: "dummy" };
  return { lastLoggedInUser: user, loggedInUsers: [user], copilotTokens: { [`${user.host}:dummy`]: token } };
}

/** Google's service for signed-in users, which wraps the requests and the answers of Gemini's API. */
function serveGoogle(project: Project, url: string) {
  return serveLogins(project, async (incoming, response) => {
    const account = { expires_in: 9000, scope: "", currentTier: { id: "standard-tier" }, cloudaicompanionProject: "p" };
    if (!incoming.url?.includes("alt=sse"))
      return void response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(account));
    const answer = await fetch(`${url}/v1beta/models/m:streamGenerateContent?alt=sse`, {
      method: "POST",
      headers: { authorization: incoming.headers.authorization ?? "" },
      body: JSON.stringify(JSON.parse((await incoming.toArray()).join("")).request),
    });
    response.end((await answer.text()).replace(/^data: (.*)/gm, 'data: {"response":$1}'));
  });
}

/** The login's own file comes first. */
const STORED = {
  claude: (url) => ({
    ".claude/.credentials.json": {
      claudeAiOauth: { accessToken: STORED_KEY, refreshToken: "r", expiresAt: 9e12, scopes: ["user:inference"] },
    },
    ".claude/settings.json": { env: { ANTHROPIC_BASE_URL: url } },
    // Whoever has used it has folders beside the login.
    ".claude/projects/own/session.jsonl": "",
  }),
  codex: (url) => ({
    ".codex/auth.json": { OPENAI_API_KEY: STORED_KEY },
    ".codex/config.toml": `model_provider = "a"
      model_providers.a = { name = "a", base_url = "${url}/v1", requires_openai_auth = true }`,
  }),
  gemini: async (url, project) => {
    await serveGoogle(project, url);
    return {
      ".gemini/oauth_creds.json": { access_token: STORED_KEY, refresh_token: "r", expiry_date: 9e12 },
      ".gemini/settings.json": { model: { name: "gemini-2.5-pro" } },
    };
  },
  opencode: (url) => ({
    ".local/share/opencode/auth.json": { mine: { type: "api", key: STORED_KEY } },
    ".config/opencode/opencode.json": {
      model: "mine/scripted",
      provider: {
        mine: { options: { baseURL: `${url}/v1` }, npm: "@ai-sdk/openai-compatible", models: { scripted: {} } },
      },
    },
  }),
  copilot: async (url) => ({
    ".copilot/config.json": await serveGitHub(url, `gho_${STORED_KEY}`),
    ".copilot/settings.json": { model: "gpt-5.4" },
  }),
};

/** Puts a stored login in place of the agent's key, for the scripted model at `url`. Returns the path of its file. */
async function storeLogin(project: Project, name: string, url: string): Promise<string> {
  for (const variable of Object.keys(AGENTS[name].env("")))
    if (variable !== "XDG_CACHE_HOME") project.env[variable] = undefined;
  const files = Object.entries(await STORED[name](url, project));
  project.write(Object.fromEntries(files.map(([path, content]) => [`../home/${path}`, content])));
  return join(project.home, files[0][0]);
}

export const GO = { prompt: "Go.", assertions: [says("Done")] };

/** The model gives the `replies` that the test adds, and is then done. */
export async function withStoredLogin(name: string) {
  const project = createProject(skillWith([GO]));
  const replies: Reply[] = [];
  const model = await useAgents(project, [name], ({ step }) => replies[step] ?? { text: "Done." });
  const file = await storeLogin(project, name, model.url);
  const flags = ["--agent", name, "--judge", "none", "--trials", "1", "--no-save", "--no-cache", "--timeout", "200"];
  const run = (...more: string[]) => project.cli("run", "--json", ...flags, ...more);
  return { project, model, file, replies, run };
}
