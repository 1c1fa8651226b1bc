// Replays what the pinned agents printed against a scripted model. RECORD=1 records them anew.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ClaudeStream } from "../../src/agent/claude/stream.js";
import { CodexStream } from "../../src/agent/codex/stream.js";
import { CopilotStream } from "../../src/agent/copilot/stream.js";
import { GeminiStream } from "../../src/agent/gemini/stream.js";
import { OpenCodeStream } from "../../src/agent/opencode/v1/stream.js";
import { SkillReads } from "../../src/agent/skill-reads.js";
import { subjectOf } from "../../src/core/event.js";
import { AGENTS, runOn, useAgents } from "../support/agents.js";
import { pinnedAgent } from "../support/programs.js";
import { createProject, says, skillWith } from "../support/project.js";

const STREAMS = {
  claude: ClaudeStream,
  codex: CodexStream,
  gemini: GeminiStream,
  opencode: OpenCodeStream,
  copilot: CopilotStream,
};
const SKILL = { kind: "skill", name: "demo", statedName: "demo", body: "Do the thing." };

async function record(name: string, file: string, script) {
  const project = createProject(skillWith([{ prompt: "Go.", assertions: [says("Done")] }]));
  await useAgents(project, [name], script);
  rmSync(join(project.bin, name));
  project.write({
    [`../bin/${name}`]: `#!/usr/bin/env bash\nset -o pipefail\n${pinnedAgent(name)} "$@" | tee ${project.state}/stream`,
  });
  await runOn(project, name, "--sandbox", "dir", "-j", "1");
  const text = project.read("../state/stream").replace(/\/[^"\s]*\/skilltrial-\w+/g, "/trial");
  // Progress events are most of Copilot's output, and name the machine's folders.
  const lines = text.split(/(?<=\n)/).filter((line) => !line.includes('"ephemeral":true'));
  writeFileSync(file, lines.join("").replaceAll(project.base, "/test"));
}

async function replay(name: string, kind: string, code: number, script) {
  const file = join(import.meta.dirname, "streams", `${name}-${kind}.jsonl`);
  if (process.env.RECORD) await record(name, file, script);
  const [stream, reads] = [new STREAMS[name](), new SkillReads([SKILL])];
  const messages = readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const events = [{ type: "from-a-later-version" }, ...messages].flatMap((message) => stream.read(message));
  return [...events, ...(stream.end?.({ code, stderr: "" }) ?? [])].flatMap((event) => [event, ...reads.after(event)]);
}

describe.for(Object.keys(STREAMS))("%s", (name) => {
  const agent = AGENTS[name];

  test("a skill, a written file, a failed command and a reply become the same events", async () => {
    const events = await replay(
      name,
      "work",
      0,
      (request) =>
        [agent.skill("demo"), agent.write("out.txt", "hi\n", request), agent.shell("echo oops; exit 3")][
          request.step
        ] ?? { text: "Done." },
    );
    const of = (type: string) => events.filter((event) => event.type === type);
    expect(of("skill")).toEqual([{ type: "skill", name: "demo" }]);
    expect(
      of("tool_call")
        .slice(1)
        .map((call) => `${call.tool} ${subjectOf(call).replace("/trial/workspace/", "")}`),
    ).toEqual(["Write out.txt", "Bash echo oops; exit 3"]);
    expect(of("tool_result").map((result) => result.id)).toEqual(of("tool_call").map((call) => call.id));
    // Gemini CLI does not report a command's exit code.
    expect(of("tool_result").at(-1)).toMatchObject({
      output: expect.stringContaining("oops"),
      is_error: name !== "gemini",
    });
    expect(of("text").map((event) => event.text)).toEqual(["Done."]);
    expect(of("error")).toEqual([]);
  });

  test("a refused key is a fault of the login, and no reply", async () => {
    const events = await replay(name, "401", 401 % 256, () => ({ status: 401, errorType: "authentication_error" }));
    expect(events.find((event) => event.type === "error")).toMatchObject({ kind: "auth" });
    expect(events.filter((event) => event.type === "text")).toEqual([]);
  });
});

test.for([
  ["ls .agents/skills/demo/SKILL.md", ".agents/skills/demo/SKILL.md"],
  ["cat .agents/skills/demo-two/SKILL.md", "name: demo-two\nDo the thing."],
  ["cat .agents/skills/demo/SKILL.md", "No such file or directory"],
])("%s with this output loads no skill", ([command, output]) => {
  const reads = new SkillReads([SKILL]);
  reads.after({ type: "tool_call", id: "1", tool: "Bash", input: { command } });
  expect(reads.after({ type: "tool_result", id: "1", output, is_error: false })).toEqual([]);
});
