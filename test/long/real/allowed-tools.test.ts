// One list of calls on every agent. The outcomes are those of Claude Code, which is the reference.
import { expect, test } from "vitest";
import { AGENTS, agentOf, runOn, useAgents } from "../../support/agents.js";
import { needsBubblewrap } from "../../support/programs.js";
import { createProject, skillWith } from "../../support/project.js";

const RULES = ["Bash(git:*)", "Bash(touch *.ok)"];
/** A command, the file that it would make, and whether it may. */
const COMMANDS = [
  ["git config --file quoted a.b 'one; two' 2>&1", "quoted", true],
  ["ls && touch middle.ok", "middle.ok", true],
  ["git --version > redirected", "redirected", false],
  ["git --version; touch chained", "chained", false],
  ["git log $(touch inner)", "inner", false],
] as const;
const WRITES = [
  ["in.md", true],
  ["out.txt", false],
] as const;

test.for(Object.keys(AGENTS))(
  "%s holds to patterns in allowed_tools, or is not graded on them",
  async (name, context) => {
    needsBubblewrap(context);
    const written = (path: string) => ({ type: "file_written", path_glob: path });
    const shell = COMMANDS.map(([, file]) => written(file));
    const files = WRITES.map(([file]) => written(file));
    const limited = {
      id: "files",
      prompt: "Write.",
      allowed_tools: [...RULES, "Write(*.md)"],
      assertions: [...shell, ...files],
    };
    const cases =
      agentOf(name) === "opencode"
        ? [{ id: "shell", prompt: "Run.", allowed_tools: RULES, assertions: shell }, limited]
        : [limited];
    const project = createProject(skillWith(cases));
    const agent = AGENTS[name];
    await useAgents(project, [name], (request) => {
      const writes = agentOf(name) === "opencode" ? [] : WRITES.map(([file]) => agent.write(file, "x\n", request));
      const calls = [...COMMANDS.map(([line]) => agent.shell(line)), ...writes].flatMap((reply) => reply.calls);
      return request.step === 0 ? { calls } : { text: "Done." };
    });
    const run = await runOn(project, name);
    const expected = [...COMMANDS, ...(agentOf(name) === "opencode" ? [] : WRITES)].map((row) => row.at(-1));
    expect(
      run.checks.map(({ outcome }) => outcome === "pass"),
      JSON.stringify(run.cases[0].reason),
    ).toEqual(expected);
    if (agentOf(name) === "opencode") expect(run.cases[1].outcome).toBe("skipped");
  },
);
