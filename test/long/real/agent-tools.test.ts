// The less usual tools of the agents other than Claude Code, and the calls that their streams leave out.
import { expect, test } from "vitest";
import { AGENTS, runOn, useAgents } from "../../support/agents.js";
import { needsBubblewrap } from "../../support/programs.js";
import { createProject, says, skillWith } from "../../support/project.js";
import type { Reply } from "../../support/scripted-model.js";

const call = (name: string, input: unknown): Reply => ({ calls: [{ name, input }] });
const DONE = { text: "Done." };

/** `replies` are the main thread's, and `inner` gives a subagent's. Each says that it is done once it has no more. */
async function setUp(
  context,
  name: string,
  evals: object,
  replies: Reply[],
  inner: (text: string) => Reply[] = () => [],
) {
  needsBubblewrap(context);
  const project = createProject(skillWith([{ prompt: "Go now.", assertions: [says("Done")], ...evals }]));
  const model = await useAgents(project, [name], ({ text, step, tools }) => {
    if (tools.length === 0) return DONE;
    return (text.includes("Go now.") ? replies : inner(text))[step] ?? DONE;
  });
  return { model, run: (...flags: string[]) => runOn(project, name, ...flags) };
}

test.for([
  ["codex", "default"],
  ["gemini", "generalist"],
  ["opencode", "general"],
  ["copilot", "general-purpose"],
])("on %s, a subagent that its provider fails is an error", async ([name, type], context) => {
  const { run } = await setUp(context, name, {}, AGENTS[name].delegate(type), () => [{ status: 400 }]);
  expect((await run()).cases).toMatchObject([{ outcome: "error", reason: expect.stringContaining("scripted fault") }]);
});
