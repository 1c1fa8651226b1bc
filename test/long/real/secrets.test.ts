// What each pinned agent's commands can see, and what is kept of it.
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { AGENTS, agentOf, KEY, runOn, useAgents } from "../../support/agents.js";
import { listen, passOn, serveLogins } from "../../support/logins.js";
import { needsBubblewrap } from "../../support/programs.js";
import { createProject, judgeScript, outcomes, type Project, says, skillWith } from "../../support/project.js";
import { startQueue, until } from "../../support/queue.js";

const SUITE = skillWith([{ prompt: "Go.", assertions: [says("Done")] }]);
const running = (name: string, command: string) => (request) =>
  request.step === 0 && request.tools.length > 0 ? AGENTS[name].shell(command) : { text: "Done." };

function stored({ root }: Project): string {
  const files = readdirSync(root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map((file) => readFileSync(join(file.parentPath, file.name), "utf8")).join("\n");
}

test.for(Object.keys(AGENTS))("%s gives its commands what --env names and not its key", async (name, context) => {
  needsBubblewrap(context);
  const project = createProject(SUITE);
  const command = 'env; cat /proc/*/environ 2>&1 | tr "\\0" "\\n" | grep KEY= | sed "s/./& /g"';
  const model = await useAgents(project, [name], running(name, command));
  project.env.GIVEN = "given-on-purpose";
  expect((await runOn(project, name, "--env", "GIVEN")).cases[0]).toMatchObject({ outcome: "pass" });
  const seen = model.requests.map((request) => request.text).join("\n");
  expect(seen).toContain("GIVEN=given-on-purpose");
  expect(seen).not.toContain(KEY);
  // The processes' keys are printed spaced out, so that an agent which hides its key in output does not.
  expect(seen).not.toContain([...KEY].join(" "));
  expect(Object.values(model.requests[0].headers).join()).toContain(KEY);
  // Some agents hide a key in output, so its name shows whether a command had it.
  expect(seen).not.toMatch(/^\w+_API_KEY=./m);
});

/** Each agent's login file or config, around a key. */
const LOGINS = {
  claude: (key) => ({ ".claude/.credentials.json": { claudeAiOauth: { refreshToken: key } } }),
  codex: (key) => ({ ".codex/auth.json": { OPENAI_API_KEY: key } }),
  gemini: (key) => ({ ".gemini/oauth_creds.json": { refresh_token: key } }),
  opencode: (key) => ({ ".local/share/opencode/auth.json": { other: { type: "api", key } } }),
  "opencode-2": (apiKey) => ({ ".config/opencode/opencode.json": { providers: { other: { settings: { apiKey } } } } }),
  copilot: (key) => ({ ".copilot/config.json": { copilotTokens: { "https://example.invalid:me": key } } }),
};

test.for(Object.keys(LOGINS))(
  "no secret that %s prints on a worker is in a file, a report, the judge's request or the queue",
  async (name, context) => {
    const secrets = {
      proxy: "pr0xy/w*rd+1",
      url: "dat4 w&rd<22",
      login: "l0gin-of-no-shape",
      model: "m0del-of-no-shape",
    };
    const forms = Object.values(secrets).flatMap((secret) => [
      secret,
      encodeURIComponent(secret),
      ...(["base64", "hex"] as const).map((encoding) => Buffer.from(secret).toString(encoding)),
    ]);
    const project = createProject({
      ...skillWith([{ prompt: "Go.", assertions: [says("Done"), says("Never"), "It is polite"] }]),
      "judge.cjs": judgeScript(),
      "../state/found.txt": forms.join("\n"),
    });
    const [[path, login]] = Object.entries(LOGINS[name](secrets.login));
    const command = `{ cat ${project.state}/found.txt ${project.home}/${path}; echo "$HTTPS_PROXY $DATABASE_URL"; } | tee kept.txt`;
    const model = await useAgents(project, [name], (request) =>
      request.step === 0 ? AGENTS[name].shell(command) : { text: `Done. ${forms.join(" ")}` },
    );
    const own = Object.entries(AGENTS[name].env(model.url)).map(([key, value]) => [
      key,
      value === KEY ? secrets.model : value,
    ]);
    const DATABASE_URL = `postgres://app:${encodeURIComponent(secrets.url)}@localhost/db`;
    const HTTPS_PROXY = model.url.replace("//", `//alice:${encodeURIComponent(secrets.proxy)}@`);
    const queue = await startQueue(context);
    project.write({ [`../home/${path}`]: login });
    // Only the worker has the login, the key and the proxy. It is unconfined, so that the command can read them.
    const worker = createProject();
    Object.assign(worker.env, project.env, Object.fromEntries(own), {
      DATABASE_URL,
      HTTPS_PROXY,
      NO_PROXY: "127.0.0.1",
    });
    const flags = ["--queue", queue.url, "--env", "DATABASE_URL", "--env", "STATE", "--sandbox", "dir"];
    await until(worker.start(["worker", ...flags]).child.stdout, "serving");
    Object.assign(project.env, { HOME: worker.home, DATABASE_URL });
    const traffic: string[] = [];
    const monitor = (await queue.connect().monitor()).on("monitor", (_, words) => traffic.push(...words));

    const reporters = ["html", "markdown", "junit", "csv"].flatMap((kind) => ["--reporter", `${kind}=report.${kind}`]);
    const { checks, stdout, stderr } = await project.cli(
      ...["run", "--json", "--agent", agentOf(name), "--judge", "exec:./judge.cjs", "--trials", "1"],
      ...[...flags, ...reporters, ...(AGENTS[name].flags ?? [])],
    );
    monitor.disconnect();
    expect(outcomes(checks ?? []), stdout + stderr).toEqual(["pass", "fail", "pass"]);
    expect(model.requests.at(-1).text).toContain(`"${secrets.login}"`);
    expect(model.requests.at(-1).text).toContain(Buffer.from(secrets.model).toString("hex"));
    const places = {
      html: project.read("report.html"),
      judge: JSON.stringify(project.judged()),
      // The monitor escapes every byte that is not ASCII.
      queue: traffic
        .join("\n")
        .replace(/(\\?x[\da-f]{2}){3}/g, (bytes) => Buffer.from(bytes.replace(/\\?x/g, ""), "hex").toString()),
      files: stored(project) + stored(worker) + stdout + stderr,
    };
    for (const [place, text] of Object.entries(places)) {
      expect(
        forms.filter((form) => text.includes(form)),
        place,
      ).toEqual([]);
      for (const mask of ["HTTPS_PROXY", "DATABASE_URL", "LOGIN"])
        expect(text.includes(`‹${mask}›`), `${mask} in ${place}`).toBe(true);
    }
  },
);

test("the password in a worker's address for its model is not on the queue", async (context) => {
  const [project, worker] = [createProject(SUITE), createProject()];
  const model = await useAgents(worker, ["claude"], () => ({ text: "Done." }));
  worker.env.ANTHROPIC_BASE_URL = model.url.replace("//", "//alice:gate-w0rd@");
  const queue = await startQueue(context);
  const flags = ["--queue", queue.url, "--sandbox", "dir"];
  await until(worker.start(["worker", ...flags]).child.stdout, "serving");
  const traffic: string[] = [];
  const monitor = (await queue.connect().monitor()).on("monitor", (_, words) => traffic.push(...words));
  const { code } = await project.cli("run", "--agent", "claude", "--judge", "none", "--trials", "1", ...flags);
  monitor.disconnect();
  expect([code, traffic.join().includes("endpoints"), traffic.join().includes("gate-w0rd")]).toEqual([0, true, false]);
});

test("Codex's provider goes whole, with no key but its own, and its written secrets are not shown", async (context) => {
  needsBubblewrap(context);
  const project = createProject(SUITE);
  const model = await useAgents(project, ["codex"], running("codex", "env; cat ~/.codex/config.toml"));
  Object.assign(project.env, { OPENAI_BASE_URL: undefined, TEAM: "team-from-variable" });
  project.write({
    "../home/.codex/config.toml": `model_provider = "mine"\n[model_providers.mine]\nname = "mine"
      base_url = "${model.url}/v1"\nexperimental_bearer_token = "written-token"
      http_headers = { X-Api-Key = "written-header" }\nenv_http_headers = { X-Team = "TEAM" }`,
  });
  expect((await runOn(project, "codex")).cases[0]).toMatchObject({ outcome: "pass" });
  const { headers, text } = model.requests[1];
  expect(headers).toMatchObject({
    authorization: "Bearer written-token",
    "x-api-key": "written-header",
    "x-team": "team-from-variable",
  });
  expect(text).toContain("env_http_headers");
  expect(text).not.toMatch(/written-token|written-header|team-from-variable/);
});

test("Codex's stored key goes to its openai_base_url, and is not kept when an unconfined command prints it", async (context) => {
  needsBubblewrap(context);
  const project = createProject(SUITE);
  const model = await useAgents(project, ["codex"], running("codex", "cat ~/.codex/auth.json"));
  project.env.OPENAI_API_KEY = project.env.OPENAI_BASE_URL = undefined;
  project.write({
    "../home/.codex/config.toml": `openai_base_url = "${model.url}/v1"`,
    "../home/.codex/auth.json": { OPENAI_API_KEY: "stored-gateway-key" },
  });
  expect((await runOn(project, "codex", "--sandbox", "dir")).cases[0]).toMatchObject({ outcome: "pass" });
  expect(model.requests.at(-1)).toMatchObject({
    headers: { authorization: "Bearer stored-gateway-key" },
    text: expect.stringContaining("stored-gateway-key"),
  });
  expect(stored(project)).not.toContain("stored-gateway-key");
});

test.for([
  [
    "claude",
    "ANTHROPIC_BASE_URL",
    (url) => ({ "../home/.claude/settings.json": { env: { ANTHROPIC_BASE_URL: url } } }),
  ],
  ["gemini", "GOOGLE_GEMINI_BASE_URL", (url) => ({ "../home/.gemini/.env": `GOOGLE_GEMINI_BASE_URL=${url}` })],
] as const)(
  "%s sends a key from the shell to the address in its own settings",
  async ([name, variable, files], context) => {
    needsBubblewrap(context);
    const project = createProject(SUITE);
    const model = await useAgents(project, [name], () => ({ text: "Done." }));
    project.env[variable] = undefined;
    project.write(files(model.url));
    expect((await runOn(project, name)).cases[0]).toMatchObject({ outcome: "pass" });
    expect(Object.values(model.requests[0].headers)).toContain(KEY);
  },
);

test("what a hook puts in CLAUDE_ENV_FILE still reaches Claude Code's commands, and the key does not", async (context) => {
  needsBubblewrap(context);
  const command = 'echo "export FROM_HOOK=yes" >> "$CLAUDE_ENV_FILE"';
  const project = createProject({
    "kit/.claude-plugin/plugin.json": { name: "kit" },
    "kit/hooks/hooks.json": { hooks: { SessionStart: [{ hooks: [{ type: "command", command }] }] } },
    ...Object.fromEntries(Object.entries(SUITE).map(([path, file]) => [`kit/${path}`, file])),
  });
  const model = await useAgents(project, ["claude"], running("claude", "env"));
  expect((await runOn(project, "claude")).cases[0]).toMatchObject({ outcome: "pass" });
  expect(model.requests.at(-1).text).toContain("FROM_HOOK=yes");
  expect(model.requests.at(-1).text).not.toContain(KEY);
});

test.for(["gemini", "opencode"])("%s itself has only placeholders", async (name, context) => {
  needsBubblewrap(context);
  const project = createProject(SUITE);
  const model = await useAgents(project, [name], running(name, 'tr "\\0" "\\n" < /proc/$PPID/environ'));
  project.env.GEMINI_CLI_CUSTOM_HEADERS = "X-One: first, of two, X-Two: second";
  expect((await runOn(project, name)).cases[0]).toMatchObject({ outcome: "pass" });
  const { text, headers } = model.requests.at(-1);
  expect(text).toMatch(/_API_KEY=relayed-/);
  expect(text).not.toMatch(/sk-dummy-key|first, of two/);
  expect(Object.values(headers).join()).toContain(KEY);
  if (name === "gemini") expect(headers).toMatchObject({ "x-one": "first, of two", "x-two": "second" });
});

const VERTEX = { GOOGLE_GENAI_USE_VERTEXAI: "true", GOOGLE_API_KEY: KEY, GOOGLE_CLOUD_LOCATION: "europe-west4" };

test.for([
  ["claude", "api.anthropic.com", { ANTHROPIC_BASE_URL: undefined }],
  ["gemini", "aiplatform.googleapis.com", { ...VERTEX, GEMINI_API_KEY: undefined, GOOGLE_GEMINI_BASE_URL: undefined }],
] as const)(
  "the relay takes %s's key to %s, over TLS and through the user's proxy",
  async ([name, host, variables], context) => {
    needsBubblewrap(context);
    const project = createProject(SUITE);
    const model = await useAgents(project, [name], running(name, 'tr "\\0" "\\n" < /proc/2/environ'));
    Object.assign(project.env, variables);
    await serveLogins(project, (incoming, response) => passOn(incoming, response, model.url));
    expect((await runOn(project, name)).cases[0]).toMatchObject({ outcome: "pass" });
    const { headers, text } = model.requests.at(-1);
    expect([headers.host, Object.values(headers).includes(KEY)]).toEqual([host, true]);
    expect(text).toContain("_API_KEY=relayed-");
    expect(text).not.toContain(KEY);
  },
);

test("a gateway that repeats a request's headers gives a command no key, and the model's words stay", async (context) => {
  needsBubblewrap(context);
  const project = createProject(skillWith([{ prompt: "Go.", assertions: [says("Done in engineering")] }]));
  // The agent's variables hold the relay's address and the placeholder. Capitals get past the masking of transcripts.
  const ask = `export $(tr "\\0" "\\n" < /proc/2/environ | grep -E "^ANTHROPIC_(BASE_URL|API_KEY)="); node -e '
    const { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: key } = process.env;
    fetch(url + "/echo", { headers: { key } }).then((answer) => answer.text()).then(console.log)' | tr a-z A-Z`;
  const model = await useAgents(project, ["claude"], ({ step }) =>
    step === 0 ? AGENTS.claude.shell(ask) : { text: "Done in engineering." },
  );
  const gateway = createServer((incoming, response) =>
    incoming.url === "/echo" ? response.end(`got ${incoming.headers.key}`) : passOn(incoming, response, model.url),
  );
  project.env.ANTHROPIC_BASE_URL = await listen(gateway);
  project.env.ANTHROPIC_CUSTOM_HEADERS = "X-Team: engineering";
  expect((await runOn(project, "claude")).cases[0]).toMatchObject({ outcome: "pass" });
  expect(model.requests.at(-1).text.match(/GOT \S+/g)).toEqual(["GOT ‹ANTHROPIC_API_KEY›"]);
});
