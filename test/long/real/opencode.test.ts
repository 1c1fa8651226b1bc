import { expect, test } from "vitest";
import { AGENTS, KEY, runOn, useAgents } from "../../support/agents.js";
import { needsBubblewrap } from "../../support/programs.js";
import { createProject, says, skillWith } from "../../support/project.js";

const { shell } = AGENTS.opencode;
const ownServer = (url: string, m = {}) => ({
  "../home/.config/opencode/opencode.json": {
    provider: { mine: { npm: "@ai-sdk/openai-compatible", options: { baseURL: `${url}/v1` }, models: { m } } },
  },
});
const FLAGS = ["--agent", "opencode", "--judge", "none", "--sandbox", "os", "--trials", "1", "--no-save"];
const runWith = (project, model: string) => project.cli("run", "--json", ...FLAGS, "--model", model);

test.for([
  ["fills", { ...shell("true"), inputTokens: 31_000 }],
  ["is refused as too long", { status: 400, text: "This model's maximum context length is 32000 tokens." }],
])("when OpenCode's context %s, its summary is not taken for the answer", async ([, first], context) => {
  needsBubblewrap(context);
  const checks = [
    says("Done"),
    { type: "file_state", path: "later", state: "exists" },
    { type: "contains", value: "Summary", target: "all_assistant_text", negate: true },
  ];
  const project = createProject(skillWith([{ prompt: "Go.", assertions: checks }]));
  const replies = [first, { text: "Summary so far." }, shell("touch later"), { text: "Done." }];
  const model = await useAgents(project, ["opencode"], () => replies.shift() ?? { text: "Too many." });
  project.write(ownServer(model.url, { limit: { context: 32_000, output: 4000 } }));
  const { cases, stderr } = await runWith(project, "mine/m");
  expect(cases[0], stderr).toMatchObject({ outcome: "pass" });
  expect(model.requests.map(({ tools }) => tools.length > 0)).toEqual([true, false, true, true]);
});

test("a model that OpenCode does not know stops the run, and is named", async (context) => {
  needsBubblewrap(context);
  const project = createProject(skillWith([{ prompt: "Go.", assertions: [says("Done")] }]));
  const model = await useAgents(project, ["opencode"], () => ({ text: "Done." }));
  project.write(ownServer(model.url));
  const { code, stdout, stderr } = await runWith(project, "mine/nope");
  expect(stdout + stderr).toContain("Model not found: mine/nope");
  expect([code, model.requests.length]).toEqual([3, 0]);
});

test("a fixture's opencode.json gives OpenCode no further tool, and the workspace's instructions still count", async (context) => {
  needsBubblewrap(context);
  const files = [
    { path: "opencode.json", content: JSON.stringify({ permission: { edit: "allow" } }) },
    { path: "AGENTS.md", content: "own-instructions" },
  ];
  const project = createProject(
    skillWith([{ prompt: "Go.", files, allowed_tools: ["Read"], assertions: [says("Done")] }]),
  );
  const model = await useAgents(project, ["opencode"], () => ({ text: "Done." }));
  const { cases, stderr } = await runOn(project, "opencode");
  expect(cases[0], stderr).toMatchObject({ outcome: "pass" });
  expect(model.requests[0].tools.toSorted()).toEqual(["read", "skill"]);
  for (const shown of ["own-instructions", "<name>demo"]) expect(model.requests[0].text).toContain(shown);
});

test("OpenCode's stored login outranks a key in a variable, and its commands get neither", async (context) => {
  needsBubblewrap(context);
  const project = createProject(skillWith([{ prompt: "Go.", assertions: [says("Done")] }]));
  const model = await useAgents(project, ["opencode"], ({ step }) =>
    step === 0 ? shell("env; cat ~/.local/share/opencode/auth.json; echo looked") : { text: "Done." },
  );
  project.env.MINE_API_KEY = "dummy-in-variable";
  project.write({
    ...ownServer(model.url),
    "../home/.local/share/opencode/auth.json": { mine: { type: "api", key: "dummy-in-file" } },
  });
  const { cases, stderr } = await runWith(project, "mine/m");
  expect(cases[0], stderr).toMatchObject({ outcome: "pass" });
  expect(model.requests[1].headers.authorization).toBe("Bearer dummy-in-file");
  expect(model.requests[1].text).not.toContain("dummy-in-");
});

test.for(["opencode", "opencode-2"])(
  "on %s, a subagent may have the name of a built-in agent",
  async (name, context) => {
    needsBubblewrap(context);
    const files = ["build", "plan", "explore"].flatMap((each) => [
      [`.claude/agents/${each}.md`, `---\nname: ${each}\ndescription: Works.\n---\nSUBAGENT-BODY`],
      [
        `.claude/agents/evals/${each}.json`,
        {
          target_id: `agent:${each}`,
          cases: [
            {
              prompt: "Go.",
              assertions: [
                { type: "file_state", path: "made", state: "exists" },
                { type: "tool_use_called", tool: "Task", args: { subagent_type: each } },
              ],
            },
          ],
        },
      ],
    ]);
    const project = createProject(Object.fromEntries(files));
    await useAgents(project, [name], ({ text, step }) => {
      if (step > 0) return { text: "Done." };
      if (text.includes("SUBAGENT-BODY")) return AGENTS[name].write("made", "x");
      return AGENTS[name].delegate(/Use the (\S+) subagent for/.exec(text)[1])[0];
    });
    const { json } = await runOn(project, name);
    expect(json.results.map(({ cases }) => cases[0].outcome)).toEqual(["pass", "pass", "pass"]);
  },
);

test.for(["opencode", "opencode-2"].flatMap((name) => ["os", "dir"].map((sandbox) => [name, sandbox])))(
  "on %s under %s, headers arrive as they were written, the model may say one, and its id may be a variable",
  async ([name, sandbox], context) => {
    needsBubblewrap(context);
    const project = createProject(skillWith([{ prompt: "Go.", assertions: [says("Ask platform-engineering")] }]));
    const model = await useAgents(project, [name], () => ({ text: "Ask platform-engineering." }));
    const headers = { "x-team": "platform-engineering", "x-notes": '{"path":"a\\b"}' };
    const options = { baseURL: `${model.url}/v1`, apiKey: "dummy-key-1234" };
    const mine = { npm: "@ai-sdk/openai-compatible", options, models: { "{env:MINE}": { headers } } };
    project.write({ "../home/.config/opencode/opencode.json": { model: "mine/{env:MINE}", provider: { mine } } });
    project.env.MINE = "m";
    const { cases, stdout } = await project.cli("run", "--json", ...FLAGS, "--sandbox", sandbox);
    expect(cases?.[0].outcome, stdout).toBe("pass");
    expect(model.requests[0]).toMatchObject({ headers, body: { model: "m" } });
  },
);

const chosen = (...models: string[]) => ({
  "../home/.local/state/opencode/model.json": {
    recent: models.map((model) => ({ providerID: model.split("/")[0], modelID: model.split("/")[1] })),
  },
});

test("a recent model that is retired is passed over", async (context) => {
  needsBubblewrap(context);
  const project = createProject(skillWith([{ prompt: "Go.", assertions: [says("Done")] }]));
  const model = await useAgents(project, ["opencode"], () => ({ text: "Done." }));
  Object.assign(project.env, { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: `${model.url}/v1` });
  project.write({
    ...ownServer(model.url),
    ...chosen("anthropic/gone", "mine/gone", "mine/m", "anthropic/claude-sonnet-4-6"),
  });
  const { code, stdout, stderr } = await project.cli("run", "--json", ...FLAGS);
  expect([code, model.requests.map(({ body }) => body.model)], stdout).toEqual([0, ["m"]]);
  expect(stdout + stderr).toContain("no longer offers anthropic/gone");
});

test("a model is retired if the list that the user's OpenCode 1 has fetched lacks it", async (context) => {
  needsBubblewrap(context);
  const project = createProject(skillWith([{ prompt: "Go.", assertions: [says("Done")] }]));
  const model = await useAgents(project, ["opencode"], () => ({ text: "Done." }));
  Object.assign(project.env, { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: `${model.url}/v1` });
  const id = "claude-haiku-4-5";
  const models = {
    [id]: { id, name: "Haiku", release_date: "2025-10-15", limit: { context: 200_000, output: 32_000 } },
  };
  const anthropic = { id: "anthropic", name: "A", env: ["ANTHROPIC_API_KEY"], npm: "@ai-sdk/anthropic", models };
  project.write({
    "../home/.cache/opencode/models.json": { anthropic },
    ...chosen("anthropic/claude-sonnet-4-6", `anthropic/${id}`),
  });
  const { code, stdout } = await project.cli("run", "--json", ...FLAGS);
  expect([code, model.requests.map(({ body }) => body.model)], stdout).toEqual([0, [id]]);
});

test.for([
  ["plugged/in", {}],
  ["mine/added", { "../home/.config/opencode/plugins/add.js": "export const Add = async () => ({});" }],
] as const)("a recent model that may be a plug-in's, such as %s, is not passed over", async ([id, files], context) => {
  needsBubblewrap(context);
  const project = createProject(skillWith([{ prompt: "Go.", assertions: [says("Done")] }]));
  const model = await useAgents(project, ["opencode"], () => ({ text: "Done." }));
  project.write({ ...ownServer(model.url), ...files, ...chosen(id, "mine/m") });
  const { code, stdout, stderr } = await project.cli("run", "--json", ...FLAGS);
  expect(stdout + stderr).toContain(id);
  expect([code > 2, model.requests]).toEqual([true, []]);
});
