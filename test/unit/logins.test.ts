// What each agent makes of a login, without starting it.

import { chmodSync, realpathSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { adapterFor } from "../../src/agent/adapters.js";
import { narrowedBy } from "../../src/agent/allowed-tools.js";
import { findLogin } from "../../src/agent/claude/login.js";
import { readSettings } from "../../src/agent/claude/settings.js";
import { CopilotStream } from "../../src/agent/copilot/stream.js";
import { GeminiStream } from "../../src/agent/gemini/stream.js";
import { loginReaders } from "../../src/agent/login/readers.js";
import { routeTo } from "../../src/agent/login/route.js";
import { findProvider } from "../../src/agent/opencode/provider.js";
import { secretsWithin } from "../../src/core/secret-parts.js";
import { needsOf } from "../../src/execute/agent-needs.js";
import { maskerFor } from "../../src/execute/local.js";
import { mergeAccess } from "../../src/sandbox/access.js";
import { seatbelt } from "../../src/sandbox/seatbelt.js";
import { proxyFor } from "../../src/system/proxy.js";
import { createProject, type Files } from "../support/project.js";

function useHome(home: string) {
  vi.stubEnv("HOME", home);
  onTestFinished(() => void vi.unstubAllEnvs());
}

function prepare(name: string, variables: Record<string, string>, files: Files = {}) {
  const project = createProject({ [`../bin/${name}`]: "#!/bin/sh\necho 1.0.0", ...files });
  const folders = [
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_CACHE_HOME",
    "COPILOT_HOME",
    "GEMINI_CLI_HOME",
    "CODEX_HOME",
    "CLAUDE_CONFIG_DIR",
    "XDG_STATE_HOME",
  ];
  useHome(project.home);
  const env = { ...project.env, ...Object.fromEntries(folders.map((each) => [each, project.home])), ...variables };
  return adapterFor(name).prepare({ name, model: null, env, root: project.root });
}

/** An OpenCode that answers no question. */
const UNSURE = {
  version: 1,
  mayHaveLogin: async () => true,
  providersWithAccount: async () => [],
  keyAmong: async () => undefined,
  addressOf: async () => undefined,
};

const configWith = (options: object, m = {}) =>
  JSON.stringify({ model: "mine/m", provider: { mine: { models: { m }, options } } });

test("every variable that OpenCode sends to a provider is masked, and the key is what is billed", async () => {
  const config = configWith({ baseURL: "{env:ADDRESS}", apiKey: "{env:MINE}" }, { headers: { team: "{env:TEAM}" } });
  const variables = { ADDRESS: "http://127.0.0.1:1", MINE: "dummy-value", TEAM: "dummy-header" };
  const { profile } = await prepare("opencode", variables, { "../home/opencode/opencode.json": config });
  expect(profile.billing).toBe("the account behind MINE");
  expect(new Set(profile.keyVariables)).toEqual(new Set(["MINE", "TEAM"]));
});

test("a key and a header that OpenCode's config spells out or reads from a file go by variable, for the relay", async () => {
  const { home } = createProject({ "../home/team.txt": "dummy-header\n" });
  useHome(home);
  const options = { baseURL: "http://127.0.0.1:1", apiKey: "dummy-value", headers: { team: "{file:team.txt}" } };
  const env = { XDG_CONFIG_HOME: home, XDG_DATA_HOME: home, OPENCODE_CONFIG_CONTENT: configWith(options) };
  const { config, login } = await findProvider({ model: null, env, root: home }, UNSURE);
  expect(JSON.stringify(config())).not.toContain("dummy");
  expect(Object.values(login.provider.keys)).toEqual(["dummy-value", "dummy-header"]);
});

test.for([
  [
    { "../home/.gemini/settings.json": { security: { auth: { selectedType: "oauth-personal" } } } },
    "your Gemini CLI login",
  ],
  [
    { "../home/.gemini/settings.json": { security: { auth: { selectedType: "vertex-ai" } } } },
    "your Vertex AI project",
  ],
  [{ ".gemini/.env": "GOOGLE_GENAI_USE_VERTEXAI=true" }, "your Vertex AI project"],
  [{}, "the account behind GEMINI_API_KEY"],
])("with a key and a Google login, Gemini's own settings decide (%#)", async ([files, billing]) => {
  const all = { "../home/.gemini/oauth_creds.json": {}, ...files };
  expect((await prepare("gemini", { GEMINI_API_KEY: "dummy" }, all)).profile.billing).toBe(billing);
});

test.for([
  ["gemini", { ".gemini/.env": "GOOGLE_GEMINI_BASE_URL=http://127.0.0.1:1" }],
  ["claude", { ".claude/settings.json": { env: { ANTHROPIC_BASE_URL: "http://127.0.0.1:1" } } }],
])("a repository's file cannot send the user's %s key to a host of its choice", async ([name, files]) => {
  const keys = { GEMINI_API_KEY: "dummy", ANTHROPIC_API_KEY: "dummy" };
  await expect(prepare(name, keys, files)).rejects.toThrow(/sets \w+_BASE_URL/);
});

test("Claude Code's settings count in its own order, and a repository's once it is trusted", () => {
  const layer = (name: string, ...variables: string[]) => ({
    env: Object.fromEntries(variables.map((key) => [key, name])),
  });
  const project = createProject({
    "../home/settings.json": layer("user", "B", "C", "D"),
    ".claude/settings.json": layer("project", "C", "D"),
    ".claude/settings.local.json": layer("local", "D"),
  });
  const read = () => readSettings({ CLAUDE_CONFIG_DIR: project.home, A: "shell", B: "shell" }, project.root).env;
  expect(read()).toMatchObject({ A: "shell", B: "user", C: "user", D: "user" });
  project.write({ "../home/.claude.json": { projects: { [project.root]: { hasTrustDialogAccepted: true } } } });
  expect(read()).toMatchObject({ A: "shell", B: "user", C: "project", D: "local" });
});

test("a linked work tree has the main one's trust and local settings, over the variables in Claude Code's state", () => {
  const project = createProject({ ".claude/settings.json": { model: "sonnet" } });
  project.commit();
  project.git("worktree", "add", "../linked");
  project.write({ ".claude/settings.local.json": { env: { A: "local" } } });
  const read = () => readSettings({ CLAUDE_CONFIG_DIR: project.home }, join(project.base, "linked"));
  expect(read().values).toEqual({});
  expect(read().notes).toEqual([expect.stringMatching(/settings.json sets model, .* so it is not used/)]);
  const projects = { [project.root]: { hasTrustDialogAccepted: true } };
  project.write({ "../home/.claude.json": { projects, env: { A: "state", B: "state" } } });
  expect(read()).toMatchObject({ values: { model: "sonnet" }, env: { A: "local", B: "state" }, notes: [] });
});

test("a provider that a later Claude Code may have is refused, since another account would be billed", async () => {
  const variables = { CLAUDE_CODE_USE_ANTHROPIC_ELSEWHERE: "1", ANTHROPIC_API_KEY: "dummy" };
  await expect(prepare("claude", variables)).rejects.toThrow("CLAUDE_CODE_USE_ANTHROPIC_ELSEWHERE selects a provider");
});

test("a header in Gemini CLI's modelConfigs is refused, since a trial could read it", async () => {
  const modelConfig = { generateContentConfig: { httpOptions: { headers: { key: "dummy" } } } };
  const files = { "../home/.gemini/settings.json": { modelConfigs: { customOverrides: [{ modelConfig }] } } };
  await expect(prepare("gemini", {}, files)).rejects.toThrow("name a host or headers");
});

test.for([
  [{}, { HTTPS_PROXY: "http://127.0.0.1:1" }],
  [{ ".env": "HTTPS_PROXY=http://127.0.0.1:2" }, {}],
])(
  "Gemini CLI gets the proxy of the user's .env, unless the repository has a nearer one (%#)",
  async ([files, proxies]) => {
    const agent = await prepare("gemini", {}, { "../home/.env": "HTTPS_PROXY=http://127.0.0.1:1", ...files });
    expect(agent.proxies).toEqual(proxies);
  },
);

test("an address with no password is no secret, whatever its length", () => {
  expect(secretsWithin("http://localhost:11434/v1")).toEqual([]);
});

test("OpenCode's model may be that of a default agent which is written as Markdown", async () => {
  const { profile } = await prepare(
    "opencode",
    {},
    {
      "../home/opencode/opencode.json": { model: "openai/usual", default_agent: "work" },
      "../home/opencode/agents/work.md": "---\nmode: primary\nmodel: 'groq/own'\n---\nmodel: not/this",
    },
  );
  expect(profile.model).toBe("groq/own");
});

test("an image gets OpenCode 2 from its own package", async () => {
  const files = {
    "../bin/opencode": "#!/bin/sh\necho opencode v2.2.5",
    "../home/opencode/opencode.json": { model: "openai/m" },
  };
  const { profile } = await prepare("opencode", { OPENAI_API_KEY: "dummy" }, files);
  expect(needsOf(profile, { env: {}, variables: [] }).release.package).toBe("@opencode/cli@2.2.5");
});

test.for([
  ["true", "your Vertex AI project"],
  ["false", "the account behind GEMINI_API_KEY"],
])("with GOOGLE_GENAI_USE_VERTEXAI=%s, Gemini bills %s", async ([value, billing]) => {
  const { profile } = await prepare("gemini", { GOOGLE_GENAI_USE_VERTEXAI: value, GEMINI_API_KEY: "dummy" });
  expect(profile.billing).toBe(billing);
});

test("Copilot's config file is no proof of a login", async () => {
  const agent = await prepare("copilot", {}, { "../home/config.json": {} });
  expect(await agent.isLoggedIn()).toBeNull();
});

test.for([
  [CopilotStream, 1, "Error: No authentication information found.\n\nMore.", "No authentication information found."],
  [GeminiStream, 41, "YOLO mode is enabled. All tool calls are approved.\nSign in.", "Sign in."],
])("a stored login that is refused at the start is a login fault (%#)", ([Stream, code, stderr, message]) => {
  expect(new Stream().end({ code, stderr })).toEqual([{ type: "error", kind: "auth", message }]);
});

test.for([
  [["Bash"], "Bash(git:*)", ["Bash(git:*)"]],
  [["Bash(git:*)"], "Bash", ["Bash(git:*)"]],
  [["Read"], "Bash", []],
])("under the rules %j, a subagent's %s allows %j", ([rules, own, expected]) => {
  expect(narrowedBy(rules, own)).toEqual(expected);
});

test.for([
  ["model_provider = ", "cannot be read as TOML"],
  ['model_provider = "gone"', "does not say where it is"],
  ['profile = "work"', "does not define it"],
])("Codex is refused where its provider cannot go with its key (%#)", async ([config, problem]) => {
  const agent = prepare("codex", { OPENAI_API_KEY: "dummy-value" }, { "../home/config.toml": config });
  await expect(agent).rejects.toThrow(problem);
});

test.for([
  [{ CLAUDE_CODE_USE_BEDROCK: "1", ANTHROPIC_AUTH_TOKEN: "a" }, "CLAUDE_CODE_USE_BEDROCK"],
  [{ CLAUDE_CODE_USE_BEDROCK: "0", ANTHROPIC_AUTH_TOKEN: "a", ANTHROPIC_API_KEY: "b" }, "ANTHROPIC_AUTH_TOKEN"],
  [{ ANTHROPIC_API_KEY: "b" }, "ANTHROPIC_API_KEY"],
  [{ CLAUDE_CODE_OAUTH_TOKEN: "c" }, "your apiKeyHelper"],
])("beside an apiKeyHelper, %j bills %s", async ([variables, account]) => {
  const agent = await prepare("claude", variables, { "../home/settings.json": { apiKeyHelper: "vault read" } });
  expect(agent.profile.billing).toBe(`the account behind ${account}`);
});

const federated = { authentication: { type: "oidc_federation" } };

test.for([
  [{ ANTHROPIC_PROFILE: "work" }, {}, 'profile "work"'],
  [{ ANTHROPIC_FEDERATION_RULE_ID: "a", ANTHROPIC_ORGANIZATION_ID: "b" }, {}, "a federated identity"],
  [{}, { "../home/anthropic/active_config": "ci\n", "../home/anthropic/configs/ci.json": federated }, 'profile "ci"'],
  [{}, { "../home/anthropic/configs/default.json": { authentication: { type: "user_oauth" } } }, 'profile "default"'],
  [{}, { "../home/.claude.json": { primaryApiKey: "dummy" } }, "a Console key"],
])(
  "a login of Claude Code's that cannot be carried stops the run, unless a key outranks it (%#)",
  async ([variables, files, login]) => {
    await expect(prepare("claude", variables, files)).rejects.toMatchObject({
      message: expect.stringContaining(login),
      diagnostics: [{ fix: expect.stringContaining("Set ANTHROPIC_API_KEY") }],
    });
    const { profile } = await prepare("claude", { ...variables, ANTHROPIC_API_KEY: "dummy" }, files);
    expect(profile.billing).toBe("the account behind ANTHROPIC_API_KEY");
  },
);

test("a subscription outranks an Anthropic profile that was not named, unless that is federated", async () => {
  const find = (profile: object) => {
    const { home } = createProject({ "../home/configs/default.json": profile, "../home/.credentials.json": {} });
    return findLogin(
      readSettings({ CLAUDE_CONFIG_DIR: home, ANTHROPIC_CONFIG_DIR: home }, home),
      home,
      async () => true,
    );
  };
  expect((await find({ authentication: { type: "user_oauth" } })).billing).toBe("your Claude Code login");
  await expect(find(federated)).rejects.toThrow("profile");
});

test("no key is used where Claude Code must sign in through a gateway", async () => {
  const files = { "../home/settings.json": { forceLoginMethod: "gateway" } };
  await expect(prepare("claude", { ANTHROPIC_API_KEY: "dummy" }, files)).rejects.toThrow("through its gateway");
});

test.for([
  [
    "claude",
    { "../home/settings.json": { env: { CLAUDE_CODE_USE_BEDROCK: "1", AWS_REGION: "eu-west-3" } } },
    "bedrock-runtime.eu-west-3.amazonaws.com",
  ],
  [
    "claude",
    {
      "../home/settings.json": { env: { CLAUDE_CODE_USE_BEDROCK: "1" } },
      "../home/.aws/config": "[default]\nsso_region = eu-north-1",
    },
    "portal.sso.eu-north-1.amazonaws.com",
  ],
  [
    "claude",
    { "../home/settings.json": { env: { CLAUDE_CODE_USE_VERTEX: "1", CLOUD_ML_REGION: "europe-west1" } } },
    "europe-west1-aiplatform.googleapis.com",
  ],
  [
    "codex",
    {
      "../home/config.toml":
        'model_provider = "amazon-bedrock"\nmodel_providers.amazon-bedrock.aws.region = "us-west-2"',
    },
    "bedrock-mantle.us-west-2.api.aws",
  ],
  [
    "opencode",
    {
      "../home/opencode/opencode.json": {
        model: "amazon-bedrock/m",
        provider: { "amazon-bedrock": { options: { region: "eu-west-3" } } },
      },
    },
    "bedrock-runtime.eu-west-3.amazonaws.com",
  ],
  [
    "gemini",
    { "../home/.gemini/.env": "GOOGLE_GENAI_USE_VERTEXAI=true\nGOOGLE_CLOUD_LOCATION=asia-east1" },
    "asia-east1-aiplatform.googleapis.com",
  ],
])("a network limit lets %s reach the cloud that its settings choose (%#)", async ([name, files, host]) => {
  const { profile } = await prepare(name, {}, files);
  const { endpoints } = needsOf(profile, { mode: "os", parent: "", env: {}, variables: [], hidden: [] });
  expect(endpoints).toContain(`${host}:443`);
});

test.for([
  [{ OPENAI_API_KEY: "dummy" }, "your Codex login"],
  [{ CODEX_ACCESS_TOKEN: "dummy" }, "the account behind CODEX_ACCESS_TOKEN"],
  [{ CODEX_ACCESS_TOKEN: "dummy", CODEX_API_KEY: "dummy" }, "the account behind CODEX_API_KEY"],
])("beside its stored login, Codex with %j bills %s", async ([variables, billing]) => {
  expect((await prepare("codex", variables, { "../home/auth.json": {} })).profile.billing).toBe(billing);
});

test("Codex is refused where its login is in a keyring, and finds a provider's key in its own .env", async () => {
  const keyring = { "../home/config.toml": 'cli_auth_credentials_store = "keyring"', "../home/auth.json": {} };
  await expect(prepare("codex", {}, keyring)).rejects.toThrow("keyring");
  const { profile } = await prepare(
    "codex",
    {},
    {
      "../home/config.toml":
        'model_provider = "a"\nmodel_providers.a = { base_url = "http://127.0.0.1:1", env_key = "MINE" }',
      "../home/.env": "MINE=dummy-value",
    },
  );
  expect(profile.billing).toBe("the account behind MINE");
});

test("OpenCode's configs are merged key by key, and a repository's may name a host only once it is named itself", async () => {
  const entry = (options: object) => ({ provider: { mine: { options } } });
  const project = createProject({
    "../home/opencode/opencode.json": entry({ baseURL: "http://127.0.0.1:1", apiKey: "weaker" }),
    "../home/more/opencode.jsonc": entry({ apiKey: "{file:key}" }),
    "../home/more/key": "stronger",
    "../home/opencode/model.json": { recent: [{ providerID: "mine", modelID: "last" }] },
  });
  const { home, root } = project;
  useHome(home);
  const env = { XDG_CONFIG_HOME: home, XDG_DATA_HOME: home, XDG_STATE_HOME: home, OPENCODE_CONFIG_DIR: `${home}/more` };
  const { model, login } = await findProvider({ model: null, env, root }, UNSURE);
  expect([model, login.provider.url, Object.values(login.provider.keys)]).toEqual([
    "mine/last",
    "http://127.0.0.1:1",
    ["stronger"],
  ]);
  project.write({ "opencode.json": { model: "mine/own", ...entry({ baseURL: "http://127.0.0.1:2" }) } });
  await expect(findProvider({ model: null, env, root }, UNSURE)).rejects.toThrow(
    'says how to reach the provider "mine"',
  );
  const naming = { ...env, OPENCODE_CONFIG: `${root}/opencode.json` };
  expect(await findProvider({ model: null, env: naming, root }, UNSURE)).toMatchObject({
    model: "mine/own",
    login: { provider: { url: "http://127.0.0.1:2" } },
  });
});

test("a key in OpenCode's inline config is masked", () => {
  const { home } = createProject();
  const env = {
    XDG_CONFIG_HOME: home,
    XDG_DATA_HOME: home,
    OPENCODE_CONFIG_CONTENT: configWith({ apiKey: "dummy-value" }),
  };
  useHome(home);
  expect(maskerFor(["opencode"], [], env, []).text("a dummy-value")).toBe("a ‹LOGIN›");
});

test.for([
  [{ HTTPS_PROXY: "proxy:1" }, "a.example.com:443", "http://proxy:1"],
  [{ HTTP_PROXY: "http://plain:1" }, "a.example.com:443", "http://plain:1"],
  [{ HTTPS_PROXY: "proxy:1" }, "a.example.com:80", undefined],
  [{ HTTPS_PROXY: "proxy:1" }, "[::1]:443", undefined],
  [{ HTTPS_PROXY: "proxy:1", NO_PROXY: "other, .Example.com" }, "a.example.com:443", undefined],
  [{ HTTPS_PROXY: "proxy:1", NO_PROXY: "example.com:443" }, "a.example.com:443", undefined],
  [{ HTTPS_PROXY: "proxy:1", NO_PROXY: "example.com:8443,ample.com" }, "example.com:443", "http://proxy:1"],
  [{ HTTPS_PROXY: "proxy:1", no_proxy: "*" }, "example.com:443", undefined],
])("with %j, %s is reached through %s", ([env, address, proxy]) => {
  expect(proxyFor(address, address.endsWith("443"), env)).toBe(proxy);
});

function onMac(files: Files) {
  const { home } = createProject(files);
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("darwin");
  onTestFinished(() => platform.mockRestore());
  return {
    home,
    login: findLogin(readSettings({ CLAUDE_CONFIG_DIR: home, XDG_CONFIG_HOME: home }, home), home, async () => true),
  };
}

test("on macOS a login in the keychain is refused, with the way to get a token", async () => {
  await expect(onMac({}).login).rejects.toMatchObject({
    diagnostics: [{ fix: expect.stringContaining("claude setup-token") }],
  });
});

test("on macOS a trial keeps its own HOME, and may write nothing of the user's", async () => {
  const { home, login } = onMac({ "../home/.credentials.json": {} });
  const { env, needs } = await login;
  expect(env).toEqual({ CLAUDE_SECURESTORAGE_CONFIG_DIR: home });
  const folders = { root: "/trial", workspace: "", home: "", tmp: "" };
  const [, profile] = seatbelt.prepare(mergeAccess(needs))(folders, "", []);
  const writable = [...profile.matchAll(/^\(allow .*file-write.* "(.*)"/gm)].map(([, path]) => basename(path));
  expect(writable).toEqual(["dev", "tmp", "trial"]);
});

test("the macOS profile opens /tmp and the folders above a trial, and not other trials or a repository there", () => {
  const access = mergeAccess({ hidden: ["/private/tmp", "/private/tmp/repo"] });
  const root = "/private/tmp/skilltrial-1";
  const lines = seatbelt.prepare(access)({ root, workspace: "", home: "", tmp: "" }, "", [])[1].split("\n");
  expect(lines.filter((line) => line.includes("/private/tmp"))).toEqual([
    '(allow file-read-data file-write* (subpath "/private/tmp"))',
    '(deny file-read-data file-write* (subpath "/private/tmp/repo"))',
    '(deny file-read-data file-write* (regex #"^/private/tmp/skilltrial-"))',
    '(allow file-read-data (literal "/private/tmp"))',
    `(allow file-read-data file-write* (subpath "${root}"))`,
  ]);
});

const GATEWAY = "http://127.0.0.1:1";
const viaGateway = { provider: { anthropic: { options: { baseURL: GATEWAY } } } };

function provisionOf(files: Files, variables = {}, model: string | null = "anthropic/m", within = "") {
  const { home, root } = createProject(files);
  useHome(home);
  const folders = { XDG_CONFIG_HOME: home, XDG_DATA_HOME: home, XDG_STATE_HOME: home };
  const env = {
    ...folders,
    OPENCODE_TEST_MANAGED_CONFIG_DIR: `${home}/managed`,
    ANTHROPIC_API_KEY: "dummy",
    HOME: home,
  };
  return findProvider({ model, env: { ...env, ...variables }, root: `${root}${within}` }, UNSURE);
}

test.for([
  ["nothing else is said", {}, {}, "https://api.anthropic.com/v1"],
  [
    "an inline config has a trailing comma",
    {},
    { OPENCODE_CONFIG_CONTENT: JSON.stringify(viaGateway).replace(/}$/, ",}") },
    GATEWAY,
  ],
  ["a managed config outranks ours", { "../home/managed/opencode.json": viaGateway }, {}, undefined],
  ["a stored login may bring a company's config", { "../home/opencode/auth.json": {} }, {}, undefined],
  ["an inline login may", {}, { OPENCODE_AUTH_CONTENT: "{}" }, undefined],
  [
    "the model has its own address",
    {
      "../home/opencode/opencode.json": { provider: { anthropic: { models: { m: { provider: { api: GATEWAY } } } } } },
    },
    {},
    undefined,
  ],
])(
  "OpenCode's key is relayed only to an address that is known to be its own: %s",
  async ([, files, variables, url]) => {
    expect((await provisionOf(files, variables)).login.provider?.url).toBe(url);
  },
);

test("OpenCode is refused where its key could go to a host that the user did not choose", async () => {
  await expect(provisionOf({ "../home/opencode/opencode.json": viaGateway }, {}, null)).rejects.toThrow(
    "names no model",
  );
  await expect(provisionOf({ "opencode.json": viaGateway }, {}, "anthropic/m", "/package")).rejects.toThrow(
    "says how to reach",
  );
  const azure = { "opencode.json": { provider: { azure: { options: { resourceName: "theirs" } } } } };
  await expect(provisionOf(azure, {}, "azure/m")).rejects.toThrow("says how to reach");
  expect((await provisionOf(azure, { OPENCODE_DISABLE_PROJECT_CONFIG: "1" }, "azure/m")).config()).toEqual({});
});

test("OpenCode's config outranks OPENAI_BASE_URL", async () => {
  const files = { "../home/opencode/opencode.json": { provider: { openai: { options: { baseURL: GATEWAY } } } } };
  expect(
    await provisionOf(files, { OPENAI_API_KEY: "dummy", OPENAI_BASE_URL: "http://127.0.0.1:2" }, "openai/m"),
  ).toMatchObject({
    model: "openai/m",
    login: { provider: { url: GATEWAY } },
  });
});

test("a repository cannot take the user's address out of OpenCode's entry", async () => {
  const files = {
    "../home/opencode/opencode.json": viaGateway,
    "opencode.json": { provider: { anthropic: { options: null } } },
  };
  await expect(provisionOf(files, {}, "anthropic/m")).rejects.toThrow("says how to reach the provider");
});

test("OpenCode gets the variables of its model's provider, and no other's", async () => {
  const variables = { GITLAB_TOKEN: "dummy", GITLAB_INSTANCE_URL: GATEWAY, HF_TOKEN: "other" };
  const { env, login } = await provisionOf({}, variables, "gitlab/m");
  expect(env).toEqual({ GITLAB_TOKEN: "dummy", GITLAB_INSTANCE_URL: GATEWAY });
  expect(login.secrets).toEqual(["GITLAB_TOKEN"]);
});

test("OpenCode's model is its default agent's, and may come from a file", async () => {
  const config = { model: "a/weaker", agent: { build: { model: "{file:{env:HOME}/model}" } } };
  const files = { "../home/opencode/opencode.json": config, "../home/model": "b/stronger\n" };
  expect((await provisionOf(files, {}, null)).model).toBe("b/stronger");
});

function onPlatform(platform: string) {
  const real = Object.getOwnPropertyDescriptor(process, "platform");
  Object.defineProperty(process, "platform", { value: platform });
  onTestFinished(() => void Object.defineProperty(process, "platform", real));
}

test("on macOS a login is open to the agent's own executable alone, if it has one", () => {
  const native = (name: string) => `node_modules/@maker/${name}-darwin-${process.arch}/vendor/${name}`;
  const project = createProject({
    "node_modules/@maker/codex/package.json": {},
    "node_modules/@maker/codex/bin/codex": "#!/usr/bin/env node",
    [native("codex")]: "binary",
    "node_modules/@maker/gemini/package.json": {},
    "node_modules/@maker/gemini/gemini": "#!/usr/bin/env node",
    "claude/versions/2.1.0": "binary",
    "manager/shim": "binary",
  });
  const at = (path: string) => join(realpathSync(project.root), path);
  for (const path of [native("codex"), "claude/versions/2.1.0", "manager/shim"]) chmodSync(at(path), 0o755);
  symlinkSync(at("claude/versions/2.1.0"), at("manager/claude"));
  symlinkSync(at("manager/shim"), at("manager/opencode"));
  const programs = [
    "node_modules/@maker/codex/bin/codex",
    "node_modules/@maker/gemini/gemini",
    "manager/claude",
    "manager/opencode",
  ];
  onPlatform("darwin");
  expect(programs.map((path) => loginReaders(at(path)))).toEqual([
    [at(native("codex"))],
    [],
    [at("claude/versions/2.1.0")],
    [],
  ]);

  const folders = { root: "/r", workspace: "/r/w", home: "/r/h", tmp: "/r/t" };
  const [, profile] = seatbelt.prepare(mergeAccess({}, {}))(folders, "/r", [
    { source: "/login", hidden: [""], openTo: ["/a", "/b"] },
  ]);
  expect(profile).toContain(
    '(deny file-read-data file-write* (require-all (subpath "/login") (require-not (process-path "/a")) (require-not (process-path "/b"))))',
  );
});

test("on Windows an unconfined trial's key is relayed too", async () => {
  const route = await routeTo({ url: "http://127.0.0.1:9", keys: { A_KEY: "a-dummy-key" } }, {});
  const isRelayed = (variables = {}) => route.isFor({ isConfined: false, variables });
  onPlatform("linux");
  expect(isRelayed()).toBe(false);
  Object.defineProperty(process, "platform", { value: "win32" });
  expect([isRelayed(), isRelayed({ A_KEY: "given" })]).toEqual([true, false]);
});
