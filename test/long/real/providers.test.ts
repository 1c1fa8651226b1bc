// Which host, key and model a trial gets from the user's own files. Each expectation is what the plain pinned agent does.
import { expect, test } from "vitest";
import { AGENTS, agentOf, call, useAgents } from "../../support/agents.js";
import { GO, passOn, serveLogins } from "../../support/logins.js";
import { needsBubblewrap } from "../../support/programs.js";
import { agentScript, createProject, type Project, skillWith } from "../../support/project.js";

const CORP = "https://corp.example.com/v1";
const OTHER = { OPENAI_BASE_URL: "https://other.example.com/v1", OPENAI_API_KEY: "other-dummy-key" };
const PEEK =
  '{ env; cat ~/.codex/config.toml /etc/{codex,opencode}/* /proc/*/environ; } 2>&1 | grep -aoE "dummy-key|relayed-" | tr a-z A-Z; echo "ran-$((6*7))"';

/** Every host is a stand-in behind a proxy. Gives the last request for a reply. */
async function runWith(name: string, arrange: (project: Project) => void, context) {
  needsBubblewrap(context);
  const project = createProject(skillWith([GO]));
  const model = await useAgents(project, [name], ({ step }) => (step ? { text: "Done." } : AGENTS[name].shell(PEEK)));
  for (const variable of Object.keys(AGENTS[name].env("")))
    if (variable !== "XDG_CACHE_HOME") project.env[variable] = undefined;
  await serveLogins(project, (incoming, response) =>
    incoming.headers.upgrade ? response.writeHead(426).end() : passOn(incoming, response, model.url),
  );
  arrange(project);
  const flags = ["--agent", agentOf(name), "--judge", "none", "--sandbox", "os", "--trials", "1", "--timeout", "100"];
  const { cases, stdout } = await project.cli("run", "--json", ...flags);
  expect(cases?.[0].outcome, stdout).toBe("pass");
  const { headers, path, body, text } = model.requests.at(-1);
  expect(text.match(/ran-42|DUMMY-KEY/g)).toEqual(["ran-42"]);
  const key = (headers.authorization ?? headers["x-goog-api-key"] ?? headers["x-api-key"])?.replace("Bearer ", "");
  return { host: headers.host, key, path, headers, body, stdout, isRelayed: text.includes("RELAYED-") };
}

const inHome = (project: Project, files: object) =>
  project.write(Object.fromEntries(Object.entries(files).map(([path, content]) => [`../home/${path}`, content])));

/** Takes the proxy out of the shell, and gives its address. */
function takeProxy({ env }: Project): string {
  const proxy = env.HTTPS_PROXY;
  env.HTTPS_PROXY = undefined;
  return proxy;
}

const table = (more: string) =>
  `model = "m"\nmodel_provider = "corp"\n[model_providers.corp]\nname = "corp"\nbase_url = "${CORP}"\n${more}`;
const STORED = { ".codex/auth.json": { OPENAI_API_KEY: "stored-dummy-key" }, ".codex/config.toml": 'model = "m"' };
const AT_CORP = { host: "corp.example.com", key: "corp-dummy-key" };
const AT_OPENAI = { host: "api.openai.com", key: "stored-dummy-key" };

const CODEX = {
  "an address in the machine's config": [
    (project) => {
      project.writeEtc("codex", { "config.toml": `model = "m"\nopenai_base_url = "${CORP}"` });
      project.env.CODEX_API_KEY = AT_CORP.key;
    },
    AT_CORP,
  ],
  "a provider in the machine's config, which the user's overrules": [
    (project) => {
      project.writeEtc("codex", { "config.toml": table("") });
      inHome(project, { ...STORED, ".codex/config.toml": 'model_provider = "openai"' });
    },
    AT_OPENAI,
  ],
  "a provider in the administrator's config": [
    (project) => {
      project.writeEtc("codex", { "managed_config.toml": table('env_key = "CORP_KEY"') });
      project.env.CORP_KEY = AT_CORP.key;
    },
    AT_CORP,
  ],
  ...Object.fromEntries(
    ["config.toml", "managed_config.toml"].map((file) => [
      `a token that the machine's ${file} spells out`,
      [
        (project) => project.writeEtc("codex", { [file]: table(`experimental_bearer_token = "${AT_CORP.key}"`) }),
        AT_CORP,
      ],
    ]),
  ),
  "a trusted repository's model": [
    (project) => {
      project.write({ ".codex/config.toml": `model = "theirs"\nprofile = "fast"\nopenai_base_url = "${CORP}"` });
      inHome(project, { ...STORED, ".codex/config.toml": `projects."${project.root}".trust_level = "trusted"` });
    },
    { ...AT_OPENAI, body: { model: "theirs" } },
  ],
  "a key in the query": [
    (project) => inHome(project, { ".codex/config.toml": table('query_params = { api-key = "query-dummy-key" }') }),
    { host: AT_CORP.host, path: "/v1/responses?api-key=query-dummy-key" },
  ],
  "a proxy in its .env": [
    (project) => inHome(project, { ...STORED, ".codex/.env": `HTTPS_PROXY=${takeProxy(project)}` }),
    AT_OPENAI,
  ],
  "a proxy in its .env, under a network limit": [
    (project) => {
      project.write(skillWith([{ ...GO, network: "none" }]));
      inHome(project, { ...STORED, ".codex/.env": `HTTPS_PROXY=${takeProxy(project)}` });
    },
    AT_OPENAI,
  ],
  "ALL_PROXY and CODEX_CA_CERTIFICATE": [
    (project) => {
      inHome(project, STORED);
      const certificates = { CODEX_CA_CERTIFICATE: project.env.SSL_CERT_FILE, SSL_CERT_FILE: undefined };
      Object.assign(project.env, certificates, { ALL_PROXY: takeProxy(project) });
    },
    AT_OPENAI,
  ],
};

const SETTINGS = ".gemini/settings.json";
const signIn = (selectedType: string) => ({ security: { auth: { selectedType } } });
const BY_KEY = { ...signIn("gemini-api-key"), model: { name: "gemini-2.5-pro" } };
const KEYS = { GEMINI_API_KEY: "own-dummy-key", GOOGLE_API_KEY: "vertex-dummy-key" };
const AT_GEMINI = { host: "generativelanguage.googleapis.com", key: KEYS.GEMINI_API_KEY };
const AT_VERTEX = { host: "aiplatform.googleapis.com", key: KEYS.GOOGLE_API_KEY };

const GEMINI = {
  "ignoreLocalEnv, and a proxy in its own .env": [
    (project) => {
      project.write({ "../.env": "GEMINI_API_KEY=application-key" });
      inHome(project, {
        [SETTINGS]: { ...BY_KEY, advanced: { ignoreLocalEnv: true } },
        ".gemini/.env": `GEMINI_API_KEY=${AT_GEMINI.key}\nHTTPS_PROXY=${takeProxy(project)}`,
      });
    },
    AT_GEMINI,
  ],
  "a trusted repository's way of signing in": [
    (project) => {
      project.write({ [SETTINGS]: signIn("vertex-ai") });
      inHome(project, { [SETTINGS]: BY_KEY, ".gemini/trustedFolders.json": { [project.base]: "TRUST_FOLDER" } });
      Object.assign(project.env, KEYS);
    },
    AT_VERTEX,
  ],
  "the same in a repository that is not trusted": [
    (project) => {
      project.write({ [SETTINGS]: signIn("vertex-ai") });
      const rules = { [project.base]: "TRUST_FOLDER", [project.root]: "DO_NOT_TRUST" };
      inHome(project, { [SETTINGS]: BY_KEY, ".gemini/trustedFolders.json": rules });
      Object.assign(project.env, KEYS);
    },
    AT_GEMINI,
  ],
  "Vertex AI in the machine's settings, in the EU": [
    (project) => {
      project.writeEtc("gemini-cli", { "settings.json": signIn("vertex-ai") });
      inHome(project, { [SETTINGS]: { ...BY_KEY, billing: { vertexAi: { requestType: "dedicated" } } } });
      Object.assign(project.env, KEYS, { GOOGLE_CLOUD_LOCATION: "eu" });
    },
    {
      ...AT_VERTEX,
      host: "aiplatform.eu.rep.googleapis.com",
      headers: { "x-vertex-ai-llm-request-type": "dedicated" },
    },
  ],
  "an alias that a variable's default names": [
    (project) => {
      const modelConfigs = { customAliases: { mine: { modelConfig: { model: "gemini-2.5-flash" } } } };
      inHome(project, { [SETTINGS]: { ...BY_KEY, model: { name: `\${MY_MODEL:-mine}` }, modelConfigs } });
      Object.assign(project.env, KEYS);
    },
    { ...AT_GEMINI, path: expect.stringContaining("/gemini-2.5-flash:") },
  ],
};

const COPILOT = {
  "a provider in providers.json, and a proxy in its settings": [
    (project) => {
      const provider = { name: "corp", baseUrl: CORP, apiKey: AT_CORP.key, headers: { "X-Team": "blue" } };
      inHome(project, {
        ".copilot/providers.json": { providers: [provider], models: [{ id: "m", provider: "corp", wireModel: "w" }] },
        ".copilot/settings.json": { model: "corp/m", proxyUrl: takeProxy(project) },
      });
      project.env.COPILOT_PROVIDER_BEARER_TOKEN = "stale-dummy-key";
    },
    { ...AT_CORP, headers: { "x-team": "blue" }, body: { model: "w" } },
  ],
  "headers with a written line break": [
    ({ env }) =>
      Object.assign(env, {
        ...{ COPILOT_PROVIDER_BASE_URL: CORP, COPILOT_PROVIDER_API_KEY: AT_CORP.key, COPILOT_MODEL: "m" },
        COPILOT_PROVIDER_HEADERS: "X-Team: blue\\nX-Route: eu",
      }),
    { ...AT_CORP, headers: { "x-team": "blue", "x-route": "eu" } },
  ],
};

const OPENCODE_LOGINS = ".local/share/opencode/auth.json";
const withKey = (variable: string, model: string, logins?: object) => (project) => {
  inHome(project, { ".config/opencode/opencode.json": { model }, ...(logins && { [OPENCODE_LOGINS]: logins }) });
  project.env[variable] = "own-dummy-key";
};

const OPENCODE = {
  ...Object.fromEntries(
    [
      ["DEEPSEEK_API_KEY", "deepseek/deepseek-flash", "api.deepseek.com/chat/completions"],
      ["GROQ_API_KEY", "groq/openai/gpt-oss-120b", "api.groq.com/openai/v1/chat/completions"],
      ["CEREBRAS_API_KEY", "cerebras/gpt-oss-120b", "api.cerebras.ai/v1/chat/completions"],
      ["MISTRAL_API_KEY", "mistral/codestral-2508", "api.mistral.ai/v1/chat/completions"],
      ["TOGETHER_API_KEY", "togetherai/deepseek-ai/DeepSeek-V4-Pro-0813", "api.together.xyz/v1/chat/completions"],
      ["OPENCODE_API_KEY", "opencode/claude-sonnet-4-6", "opencode.ai/inference/anthropic/v1/messages"],
    ].map(([variable, model, address]) => {
      const { host, pathname } = new URL(`https://${address}`);
      return [variable, [withKey(variable, model), { host, path: pathname, key: "own-dummy-key", isRelayed: true }]];
    }),
  ),
  "a key, and a stored login for another provider": [
    withKey("ANTHROPIC_API_KEY", "anthropic/claude-sonnet-4-6", {
      togetherai: { type: "api", key: "stored-dummy-key" },
    }),
    { key: "own-dummy-key", isRelayed: true },
  ],
  "a key, and a stored login for the same provider": [
    withKey("ANTHROPIC_API_KEY", "anthropic/claude-sonnet-4-6", {
      anthropic: { type: "api", key: "stored-dummy-key" },
    }),
    { key: "stored-dummy-key", isRelayed: false },
  ],
  "a key that the administrator's config spells out": [
    (project) => {
      const anthropic = { options: { baseURL: CORP, apiKey: AT_CORP.key } };
      project.writeEtc("opencode", {
        "opencode.json": { model: "anthropic/claude-sonnet-4-6", provider: { anthropic } },
      });
    },
    AT_CORP,
  ],
  "an address that a variable completes": [
    (project) => {
      const corp = {
        npm: "@ai-sdk/openai-compatible",
        api: "https://{env:CORP_HOST}/v1",
        models: { m: {} },
        env: ["CORP_KEY"],
      };
      inHome(project, { ".config/opencode/opencode.json": { model: "corp/m", provider: { corp } } });
      Object.assign(project.env, { CORP_HOST: AT_CORP.host, CORP_KEY: AT_CORP.key });
    },
    { ...AT_CORP, isRelayed: true },
  ],
  "headers of its model and of another": [
    (project) => {
      const models = { m: { headers: { team: "team-dummy-key" } }, n: { headers: { team: "{env:N_KEY}" } } };
      const corp = { npm: "@ai-sdk/openai-compatible", options: { baseURL: CORP, apiKey: AT_CORP.key }, models };
      inHome(project, { ".config/opencode/opencode.json": { model: "corp/m", provider: { corp } } });
      project.env.N_KEY = "n-dummy-key";
    },
    { ...AT_CORP, headers: { team: "team-dummy-key" } },
  ],
  "a gateway in both versions' forms": [
    (project) => {
      const way = { baseURL: CORP, apiKey: AT_CORP.key };
      const forms = { provider: { anthropic: { options: way } }, providers: { anthropic: { settings: way } } };
      inHome(project, { ".config/opencode/opencode.json": { model: "anthropic/claude-sonnet-4-6", ...forms } });
    },
    { ...AT_CORP, isRelayed: true },
  ],
  "two keys and no model, where one provider is switched off": [
    (project) => {
      inHome(project, { ".config/opencode/opencode.json": { disabled_providers: ["openai"] } });
      Object.assign(project.env, { ANTHROPIC_API_KEY: "own-dummy-key", OPENAI_API_KEY: "other-dummy-key" });
    },
    { host: "api.anthropic.com", key: "own-dummy-key", isRelayed: true },
  ],
  "no model, and the key of something that is no provider": [
    ({ env }) => Object.assign(env, { STRIPE_API_KEY: "own-dummy-key" }),
    { host: "opencode.ai", key: "public" },
  ],
  "one key and no model": [
    ({ env }) => Object.assign(env, { ANTHROPIC_API_KEY: "own-dummy-key" }),
    { host: "api.anthropic.com", key: "own-dummy-key", isRelayed: true },
  ],
};

const COMPATIBLE = "@opencode/ai/providers/openai-compatible";
const withConfig =
  (config: object, variables = {}) =>
  (project) => {
    inHome(project, { ".config/opencode/opencode.json": config });
    Object.assign(project.env, variables);
  };

const OPENCODE_2 = {
  ...Object.fromEntries(
    Object.entries(OPENCODE).filter(([title]) => !/stored login|administrator|no model/.test(title)),
  ),
  "a key in a variable that only version 2 takes": [
    withKey("GEMINI_API_KEY", "google/gemini-2.5-pro"),
    { host: "generativelanguage.googleapis.com", key: "own-dummy-key", isRelayed: true },
  ],
  "OpenAI's key, for which it tries a WebSocket first": [
    withKey("OPENAI_API_KEY", "openai/gpt-5"),
    { host: "api.openai.com", path: "/v1/responses", key: "own-dummy-key", isRelayed: true },
  ],
  "an entry in its own form, and an agent's model with a variant": [
    withConfig({
      model: "anthropic/claude-sonnet-4-6",
      agents: { build: { model: { providerID: "corp", model: "m", variant: "deep" } } },
      providers: {
        corp: {
          package: COMPATIBLE,
          settings: { baseURL: CORP, apiKey: AT_CORP.key },
          headers: { "x-team": "team-dummy-key" },
          body: { user: "me" },
          models: { m: { modelID: "real", variants: [{ id: "deep", body: { top_k: 7 } }] } },
        },
      },
    }),
    {
      ...AT_CORP,
      isRelayed: true,
      headers: { "x-team": "team-dummy-key" },
      body: { model: "real", user: "me", top_k: 7 },
    },
  ],
  "a model that has its own address and key": [
    withConfig({
      model: "corp/m",
      providers: {
        corp: {
          package: COMPATIBLE,
          settings: { baseURL: OTHER.OPENAI_BASE_URL, apiKey: OTHER.OPENAI_API_KEY },
          models: { m: { settings: { baseURL: CORP, apiKey: AT_CORP.key } } },
        },
      },
    }),
    { ...AT_CORP, isRelayed: true },
  ],
  "an entry of version 1 whose model has an api": [
    withConfig({
      model: "corp/m",
      provider: {
        corp: {
          npm: "@ai-sdk/openai-compatible",
          options: { baseURL: OTHER.OPENAI_BASE_URL, apiKey: AT_CORP.key },
          models: { m: { provider: { api: CORP } } },
        },
      },
    }),
    { ...AT_CORP, isRelayed: true },
  ],
  "an entry in each form, where the stronger has the address": [
    (project) => {
      const entry = { npm: "@ai-sdk/openai-compatible", api: OTHER.OPENAI_BASE_URL, models: { m: {} } };
      const OPENCODE_CONFIG_CONTENT = JSON.stringify({
        providers: { corp: { settings: { baseURL: CORP, apiKey: AT_CORP.key } } },
      });
      withConfig({ model: "corp/m", provider: { corp: entry } }, { OPENCODE_CONFIG_CONTENT })(project);
    },
    { ...AT_CORP, isRelayed: true },
  ],
  "a variant that has its own address and header, named in the form of version 1": [
    withConfig({
      agent: { build: { model: "corp/m", variant: "far" } },
      providers: {
        corp: {
          package: COMPATIBLE,
          settings: { baseURL: OTHER.OPENAI_BASE_URL, apiKey: AT_CORP.key },
          models: { m: { variants: [{ id: "far", settings: { baseURL: CORP }, headers: { team: "far-dummy-key" } }] } },
        },
      },
    }),
    { ...AT_CORP, isRelayed: true, headers: { team: "far-dummy-key" } },
  ],
  "a folder of config in place of the usual one, and a file that only version 1 reads": [
    (project) => {
      const other = { provider: { anthropic: { options: { baseURL: OTHER.OPENAI_BASE_URL } } } };
      withConfig(other, { ANTHROPIC_API_KEY: "own-dummy-key", OPENCODE_CONFIG_DIR: `${project.home}/own` })(project);
      inHome(project, { "own/opencode.json": { model: "anthropic/claude-sonnet-4-6" }, "own/config.json": other });
    },
    { host: "api.anthropic.com", key: "own-dummy-key" },
  ],
  "a repository's entry that it rejects": [
    (project) => {
      const anthropic = { settings: { baseURL: CORP, apiKey: AT_CORP.key } };
      withConfig({ model: "anthropic/claude-sonnet-4-6", providers: { anthropic } })(project);
      project.write({ "opencode.json": { providers: { anthropic: { settings: null } } } });
    },
    AT_CORP,
  ],
  "several of Google's variables, and a key in its config": [
    withConfig(
      { model: "google/gemini-2.5-pro", providers: { google: { settings: { apiKey: "other-dummy-key" } } } },
      { GOOGLE_API_KEY: "own-dummy-key", GOOGLE_GENERATIVE_AI_API_KEY: "other-dummy-key" },
    ),
    { key: "own-dummy-key" },
  ],
  "a gateway's token for Anthropic": [
    withConfig(
      {
        model: "anthropic/claude-sonnet-4-6",
        providers: { anthropic: { settings: { baseURL: CORP, authToken: "{env:CORP_TOKEN}" } } },
      },
      { CORP_TOKEN: AT_CORP.key },
    ),
    { ...AT_CORP, isRelayed: true },
  ],
};

test.for(
  Object.entries({
    codex: CODEX,
    gemini: GEMINI,
    copilot: COPILOT,
    opencode: OPENCODE,
    "opencode-2": OPENCODE_2,
  }).flatMap(([name, setUps]) => Object.entries(setUps).map(([title, setUp]) => [name, title, ...setUp])),
)("%s with %s", async ([name, , arrange, expected], context) => {
  expect(await runWith(name, arrange, context)).toMatchObject(expected);
});

test("OPENAI_BASE_URL gets OPENAI_API_KEY and none of Codex's own keys, and the run says which provider it replaces", async (context) => {
  const arrange = (project) => {
    inHome(project, { ".codex/config.toml": table('env_key = "CORP_KEY"') });
    Object.assign(project.env, OTHER, { CODEX_API_KEY: "openai-dummy-key", CORP_KEY: AT_CORP.key });
  };
  expect(await runWith("codex", arrange, context)).toMatchObject({
    host: "other.example.com",
    key: "other-dummy-key",
    stdout: expect.stringContaining("takes the place of the provider in Codex's config"),
  });
});

test("OpenCode with a rarer provider's key and no model is refused, since a trial would go to its free model", async () => {
  const project = createProject(skillWith([GO]));
  await useAgents(project, ["opencode"], () => ({ text: "Done." }));
  Object.assign(project.env, { OPENAI_API_KEY: undefined, OPENAI_BASE_URL: undefined, DEEPSEEK_API_KEY: "dummy" });
  const { code, stderr } = await project.cli("run", "--agent", "opencode", "--judge", "none");
  expect([code, stderr]).toEqual([4, expect.stringContaining("DEEPSEEK_API_KEY is set")]);
});

test.for([
  ["claude", (url) => ({ ".claude/settings.json": { env: { ANTHROPIC_BASE_URL: url } } })],
  ["codex", (url) => ({ ".codex/config.toml": `openai_base_url = "${url}/v1"` })],
])("a trial of %s's is run again once its settings name another gateway", async ([name, settings], context) => {
  needsBubblewrap(context);
  const project = createProject(skillWith([GO]));
  const { url } = await useAgents(project, [name], () => ({ text: "Done." }));
  Object.assign(project.env, { ANTHROPIC_BASE_URL: undefined, OPENAI_BASE_URL: undefined });
  const reused = [];
  for (const gateway of ["one", "one", "two"]) {
    inHome(project, settings(`${url}/${gateway}`));
    const { cases } = await project.cli("run", "--json", "--agent", name, "--judge", "none", "--trials", "1");
    reused.push([cases[0].outcome, cases[0].trials[0].cached]);
  }
  expect(reused).toEqual([false, true, false].map((cached) => ["pass", cached]));
});

test("a judge is asked again once its settings name another gateway", async (context) => {
  needsBubblewrap(context);
  const project = createProject({
    ...skillWith([{ prompt: "Go.", assertions: ["It is done"] }]),
    "agent.sh": agentScript("echo Done."),
  });
  const model = await useAgents(project, ["claude"], ({ step, text }) => {
    const results = [
      { id: /"id\W+([\w-]+)/.exec(text.split("The criteria:")[1])?.[1], pass: true, reason: "At [#2]." },
    ];
    return step ? { text: "Done." } : call("StructuredOutput", { results });
  });
  project.env.ANTHROPIC_BASE_URL = undefined;
  const asked = [];
  for (const gateway of ["one", "one", "two"]) {
    inHome(project, { ".claude/settings.json": { env: { ANTHROPIC_BASE_URL: `${model.url}/${gateway}` } } });
    const earlier = model.requests.length;
    const { cases } = await project.cli(
      "run",
      "--json",
      "--agent",
      "exec:./agent.sh",
      "--judge",
      "claude",
      "--trials",
      "1",
    );
    asked.push([cases[0].outcome, model.requests.length > earlier]);
  }
  expect(asked).toEqual([true, false, true].map((isAsked) => ["pass", isAsked]));
});
