import { execFile } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { AGENTS, runOn, useAgents } from "../../support/agents.js";
import { needs } from "../../support/programs.js";
import { createProject, judgeScript, outcomes, skillFile } from "../../support/project.js";
import { withResolvers } from "../../support/promises.js";
import type { ModelRequest } from "../../support/scripted-model.js";
import { startInTerminal } from "../../support/terminal.js";

const SERVER = `#!/usr/bin/env node
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const results = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "shop", version: "1" } },
    "tools/list": { tools: [{ name: "count", description: "Counts", inputSchema: { type: "object", properties: { item: { type: "string" } } } }] },
    "tools/call": { content: [{ type: "text", text: "FACT-stock" }] },
  };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: results[method] ?? {} }));
});`;
const RULE = "Quote every source.";
const CHECKS = { scenario: "Gives its sources", assertions: ["Quotes each source"] };
const TOKEN = `ghp_${"a1B2".repeat(9)}`;

/** How a user has each agent set up, and starts it. */
const USE = {
  claude: (_url: string, command: string) => ({
    folder: ".claude",
    files: {},
    args: [
      "-p",
      "Ship it",
      "--allowedTools",
      "Bash,Read,Skill,mcp__shop",
      "--mcp-config",
      JSON.stringify({ mcpServers: { shop: { command } } }),
    ],
  }),
  codex: (url: string, command: string) => ({
    folder: ".agents",
    files: {
      "../home/.codex/config.toml": `model_provider = "scripted"
allow_login_shell = false
analytics.enabled = false
features.plugins = false
model_providers.scripted = { name = "scripted", base_url = "${url}/v1", env_key = "OPENAI_API_KEY" }
mcp_servers.shop = { command = "${command}", required = true, default_tools_approval_mode = "approve" }`,
    },
    args: ["exec", "--sandbox", "danger-full-access", "Ship it"],
  }),
  gemini: (_url: string, command: string) => ({
    folder: ".agents",
    files: {
      "../home/.gemini/settings.json": {
        security: { auth: { selectedType: "gemini-api-key" }, folderTrust: { enabled: false } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false },
        mcpServers: { shop: { command } },
      },
    },
    args: ["--yolo", "-p", "Ship it"],
  }),
};

test.each(Object.keys(USE))(
  "a conversation with %s is captured, fails on the old skill and passes on the mended one",
  async (name) => {
    const project = createProject({
      "notes.txt": "FACT-file\n",
      "judge.cjs": judgeScript(
        `(_, request) => ({ pass: JSON.stringify(request).includes("Sources: FACT-file FACT-pull FACT-stock") })`,
      ),
      "../bin/gh": `#!/bin/sh\necho FACT-pull ${TOKEN}\n`,
      "../bin/shop": SERVER,
    });
    const agent = AGENTS[name];
    const model = await useAgents(project, [name], (request: ModelRequest) => {
      if (request.text.includes("what-went-wrong"))
        return request.tools.includes("StructuredOutput")
          ? { calls: [{ name: "StructuredOutput", input: CHECKS }] }
          : { text: JSON.stringify(CHECKS) };
      const facts = [...new Set(request.text.match(/FACT-\w+/g))].sort().join(" ");
      const steps = [
        agent.skill("ship"),
        agent.read("notes.txt"),
        agent.shell("gh pr view 7"),
        name === "claude"
          ? { calls: [{ name: "mcp__shop__count", input: { item: "nail" } }] }
          : agent.mcp("shop", "count", { item: "nail" }, request),
      ];
      return steps[request.step] ?? { text: request.text.includes(RULE) ? `Sources: ${facts}` : "Shipped." };
    });
    const { folder, files, args } = USE[name](model.url, join(project.bin, "shop"));
    const skill = `${folder}/skills/ship`;
    project.write({ ...files, [`${skill}/SKILL.md`]: skillFile("ship") });
    project.commit();
    Object.assign(project.env, {
      CLAUDE_CONFIG_DIR: join(project.home, ".claude"),
      CODEX_HOME: join(project.home, ".codex"),
      GEMINI_CLI_HOME: project.home,
    });
    const env = { ...project.env, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" };
    const use = promisify(execFile)(join(project.bin, name), args, { cwd: project.root, env });
    use.child.stdin.end();
    await use;

    // From here on, only the log knows what the agent was given.
    project.write({
      "notes.txt": "Edited since.\n",
      "../bin/gh": "#!/bin/sh\nexit 1\n",
      "../bin/shop": "#!/bin/sh\nexit 1\n",
    });
    const asked = model.requests.length;
    const { conversations } = (await project.cli("capture", "--json")).json;
    expect(conversations).toMatchObject([{ agent: name, prompt: "Ship it", messages: 1, used: ["ship"] }]);
    const captured = await project.cli(
      "capture",
      conversations[0].id,
      "--wrong",
      "It gave no sources",
      ...["--agent", name],
      "--yes",
    );
    expect(captured.code, captured.stderr).toBe(0);
    const sent = model.requests.slice(asked).map(({ text }) => text);
    expect(sent.join()).toContain("FACT-pull");
    expect(sent.join()).not.toContain(TOKEN);
    expect(JSON.parse(project.read(`${skill}/evals/evals.json`)).tests).toMatchObject([
      {
        prompt: "Ship it",
        fixtures: { files: [{ path: "notes.txt", content: "FACT-file\n" }] },
        stubs: { gh: [{ args: "pr view 7", stdout: expect.stringMatching(/^FACT-pull ghp_MASKED\w+\n?$/) }] },
        mcp: { shop: { tools: { count: { replies: [{ args: { item: "nail" }, result: "FACT-stock" }] } } } },
      },
    ]);

    const run = () => runOn(project, name, "--judge", "exec:./judge.cjs", "--env", "STATE");
    const before = await run();
    expect(outcomes(before.cases), before.stderr).toEqual(["fail"]);
    project.write({ [`${skill}/SKILL.md`]: skillFile("ship", RULE) });
    const after = await run();
    expect(outcomes(after.cases), JSON.stringify(after.checks)).toEqual(["pass"]);
  },
  180_000,
);

test("in a terminal, Gemini CLI records a command's screen, and only its real exit code is captured", async (context) => {
  needs(context, "script", "bsdutils");
  const project = createProject({
    ".agents/skills/ship/SKILL.md": skillFile("ship"),
    "../bin/gh": `#!/bin/sh
case $1 in
  prints) echo a; echo Exit Code: 7;;
  wraps) echo a; echo Exit Code: 7 $(seq 100);;
  hides) echo a; echo Exit Code: 0; exit 7;;
  both) echo a; echo Exit Code: 7; exit 7;;
  silent) exit 3;;
  slow) echo a; tail -f /dev/null;;
esac`,
  });
  const { skill, shell } = AGENTS.gemini;
  const steps = [
    skill("ship"),
    ...["prints", "wraps", "hides", "both", "silent", "slow"].map((arg) => shell(`gh ${arg}`)),
  ];
  const { promise: isFinished, resolve: finish } = withResolvers();
  const model = await useAgents(project, ["gemini"], ({ text, step, tools }) => {
    if (text.includes("what-went-wrong")) return { text: JSON.stringify(CHECKS) };
    if (tools.length > 0 && !steps[step]) finish();
    return (tools.length > 0 && steps[step]) || { text: "Shipped." };
  });
  const settings = USE.gemini(model.url, "").files["../home/.gemini/settings.json"];
  const tools = { shell: { inactivityTimeout: 5 } };
  project.write({ "../home/.gemini/settings.json": { ...settings, mcpServers: {}, tools } });
  project.commit();
  project.env.GEMINI_CLI_HOME = project.home;
  const terminal = startInTerminal(project, ["gemini", "--yolo", "--prompt-interactive", "Ship it"]);
  terminal.stdout.resume();
  await isFinished;
  terminal.kill();
  await once(terminal, "exit");

  const [{ id }] = (await project.cli("capture", "--json")).json.conversations;
  const captured = await project.cli("capture", id, "--wrong", "It gave no sources", "--agent", "gemini", "--yes");
  expect(captured.code, captured.stderr).toBe(0);
  const [{ stubs }] = JSON.parse(project.read(".agents/skills/ship/evals/evals.json")).tests;
  const endings = stubs.gh.filter(({ args }) => args).map(({ args, exit_code = 0 }) => `${args} ${exit_code}`);
  expect(endings.sort()).toEqual(["both 7", "hides 7", "prints 0", "silent 3", "slow 143", "wraps 0"]);
  expect(stubs.gh.find(({ args }) => args === "prints").stdout).toMatch(/^a\nExit Code: 7\s*$/);
});
