import { expect, test } from "vitest";
import { useAgents } from "../../support/agents.js";
import { needsBubblewrap } from "../../support/programs.js";
import { createProject, says, skillWith } from "../../support/project.js";

// Each is given a model that it knows to reason.
const EFFORTS = {
  claude: [[], (body) => body.output_config?.effort],
  codex: [[], (body) => body.reasoning?.effort],
  opencode: [["--agent", "opencode@openai/gpt-5"], (body) => body.reasoning_effort],
  "opencode-2": [["--agent", "opencode@openai/gpt-5"], (body) => body.reasoning_effort],
  copilot: [["--model", "gpt-5"], (body) => body.reasoning_effort ?? body.reasoning?.effort],
  builtin: [["--model", "openai:scripted"], (body) => body.reasoning_effort],
};

test.for(Object.keys(EFFORTS))("--effort reaches the model of %s", async (name, context) => {
  needsBubblewrap(context);
  const project = createProject(skillWith([{ prompt: "Go", assertions: [says("ok")] }]));
  const model = await useAgents(project, [name], () => ({ text: "ok" }));
  const [flags, effortOf] = EFFORTS[name];
  const agent = flags[0] === "--agent" ? flags : ["--agent", name, ...flags];
  const run = ["run", "--json", ...agent, "--judge", "none", "--sandbox", "os", "--trials", "1", "--effort", "low"];
  const { result } = await project.cli(...run);
  expect([result.cases[0].outcome, result.effort, effortOf(model.requests.at(-1).body)]).toEqual([
    "pass",
    "low",
    "low",
  ]);
});
