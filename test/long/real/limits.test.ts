import { expect, test } from "vitest";
import { AGENTS, runOn, useAgents } from "../../support/agents.js";
import { needsBubblewrap } from "../../support/programs.js";
import { agentScript, createProject, says, skillFile, skillWith } from "../../support/project.js";

test.for(Object.keys(AGENTS))(
  "%s is stopped at a case's turn limit, and what it did is graded",
  async (name, context) => {
    needsBubblewrap(context);
    const project = createProject({
      "skills/demo/SKILL.md": skillFile("demo"),
      "skills/demo/evals/eval.yaml": `name: demo\nstimuli:\n  - name: loop\n    prompt: Go.
    constraints: { max_turns: 2 }\n    graders: [{ type: file-exists, config: { path: made-1 } }]`,
    });
    const model = await useAgents(project, [name], ({ step }) => AGENTS[name].shell(`touch made-${step}`));
    const { cases, stderr } = await runOn(project, name);
    expect(cases[0], stderr).toMatchObject({ outcome: "pass" });
    expect(model.requests.length).toBeLessThan(6);
  },
);

test("when Codex is stopped at a turn limit, a subagent's calls are not taken to be absent", async (context) => {
  needsBubblewrap(context);
  const project = createProject({
    "skills/demo/SKILL.md": skillFile("demo"),
    "skills/demo/evals/eval.yaml": `name: demo\nstimuli:\n  - name: loop\n    prompt: Go now.
    constraints: { max_turns: 3 }
    graders: [{ type: tool-calls, config: { disallowed: [{ name: bash, command: touch }] } }]`,
  });
  const { shell, delegate } = AGENTS.codex;
  await useAgents(project, ["codex"], ({ step, text }) => {
    if (text.includes("Go now.")) return delegate("default")[step] ?? shell("true");
    return step ? { text: "Done." } : shell("touch inner");
  });
  expect((await runOn(project, "codex")).checks).toMatchObject([
    { outcome: "skipped", reason: expect.stringContaining("a subagent's calls") },
  ]);
});

test.for(["codex", "gemini", "copilot"])("a reply of %s's that is cut short is an error", async (name, context) => {
  needsBubblewrap(context);
  const cases = ["limit", "filter"].map((cut, id) => ({ id, prompt: `Cut by ${cut}.`, assertions: [says("Done")] }));
  const project = createProject(skillWith(cases));
  // Copilot CLI asks the model to go on, and then reports only the rest.
  await useAgents(project, [name], ({ text }) =>
    text.includes("where you left off.")
      ? { text: "Done." }
      : { text: "Done, and", cut: /Cut by (\w+)/.exec(text)?.[1] },
  );
  expect((await runOn(project, name)).cases).toMatchObject([
    { outcome: "error", reason: expect.stringMatching(/token limit|max_output_tokens/) },
    { outcome: "error", reason: expect.stringMatching(/content.filter/) },
  ]);
});

test.for([
  ["its own calls", '{"type":"tool_call","id":"1","tool":"Bash","input":{}}'],
  ["a subagent's calls", '{"type":"tool_call","id":"1","tool":"Bash","input":{},"parent":"0"}'],
  ["replies that call nothing", '{"type":"usage","input_tokens":1,"output_tokens":1}'],
])("an agent that loops on %s is an error long before its time limit", async ([, event]) => {
  const result = '{"type":"tool_result","id":"1","output":"","is_error":false}';
  const project = createProject({
    ...skillWith([{ prompt: "Go.", assertions: [says("Done")] }]),
    "agent.sh": agentScript(`while true; do echo '${event}'; echo '${result}'; done`),
  });
  const { cases } = await project.runOnce();
  expect(cases[0]).toMatchObject({ outcome: "error" });
  expect(JSON.stringify(cases[0])).toContain("limit of 250 replies");
  expect(project.launches()).toBe(1);
});
