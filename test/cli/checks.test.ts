import { expect, test } from "vitest";
import { agentScript, createProject, outcomes, says, skillWith } from "../support/project.js";

const AGENT = agentScript(`
echo '{"type":"text","text":"Let me look."}'
call 1 Read "{\\"file_path\\":\\"$PWD/docs/a.md\\"}"; result 1 "ONLY IN A TOOL RESULT"
call 2 Read '{"file_path":"docs/a.md"}'; result 2 ok
call 3 Read '{"file_path":"docs/b.md"}'; result 3 missing true
call 4 Bash '{"command":"npm test"}'; result 4 ok
call 5 Write '{"file_path":"ghost.md","content":"x"}'; result 5 refused true
call 6 Task '{"subagent_type":"reviewer"}'; result 6 ok
mkdir -p out/deep; echo '{"n": 3}' > out/deep/data.json; echo "# Report" > out/report.md
mkdir .git; echo ref > .git/HEAD; printf 'a\\r\\nb' > dos.txt
echo more >> .agents/skills/demo/SKILL.md; echo new >> edit.txt; rm gone.txt; echo beside > ../beside.txt
echo '{"type":"text","text":"Found 10 critical findings: {\\"ok\\": true}"}'
`);

const tool = (fields) => ({ type: "tool_use_called", ...fields });
const number = (type) => ({ type: "object", required: ["n"], properties: { n: { type } } });
const event = (fields) => ({ type: "stream_event_emitted", ...fields });

const EXPECTED = {
  pass: [
    tool({ tool: "Read", min_count: 3, max_count: 3 }),
    tool({ tool: "Read", path_glob: "docs/*.md", min_distinct: 2 }),
    tool({ tool: "WebFetch", max_count: 0 }),
    tool({ tool: "Bash", name_matches: "^npm" }),
    tool({ tool: "Task", name_matches: "review" }),
    { type: "tool-called", tool: "Bash", minCount: 1, maxCount: 1 },
    { type: "tool_order", tools: ["Read", { tool: "Bash", name_matches: "test" }, "Task"] },
    { type: "file_written", path_glob: "out/**/*.{md,json}", min_count: 2, content_contains: ["# Report", '"n"'] },
    { type: "file_written", path_glob: "*.txt", content_matches: "old\\nnew" },
    { type: "file_content", path: "out/report.md", equals: "# Report\n", not_contains: "TODO" },
    { type: "file_content", path: "../beside.txt", matches: "(?i)BESIDE" },
    { type: "file_state", path: "gone.txt", state: "removed" },
    { type: "json_schema", path: "out/deep/data.json", schema: number("integer") },
    { type: "json_schema", schema: "evals/reply.schema.json" },
    { type: "command", run: "cat ../beside.txt out/report.md; rm -r out", stdout_contains: ["beside", "Report"] },
    { type: "command", run: "test ! -d out", exit_code: 1 },
    { type: "regex_match", pattern: "^found", case_insensitive: true },
    { type: "regex_match", pattern: "Let me look", target: "all_assistant_text" },
    { type: "regex", pattern: "error", expect: "no-match" },
    { type: "contains", needle: "CRITICAL", caseInsensitive: true },
    { type: "exit_code", value: 0 },
    event({ event_type: "assistant", text_contains: "Let me" }),
    { type: "tool_use", value: "bash" },
    { type: "tool_sequence", tools: ["read", "Agent"], mode: "in_order" },
    { type: "file_state", path: ".agents/skills/demo/SKILL.md", state: "exists" },
    { type: "file_exists", path: "out/report.md" },
    { type: "contains", value: "FOUND", case_sensitive: false },
  ],
  fail: [
    { type: "file_written", path_glob: "**/SKILL.md" },
    tool({ tool: "Read", min_count: 4 }),
    tool({ tool: "Read", max_count: 0 }),
    tool({ tool: "Read", path_glob: "docs/*.md", min_distinct: 3 }),
    tool({ tool: "Read", path_glob: "src/**" }),
    tool({ tool: "Bash", name_matches: "^NPM" }),
    { type: "tool_order", tools: ["Bash", "Read"] },
    { type: "file_written", path_glob: "ghost.md" },
    { type: "file_written", path_glob: "same.txt" },
    { type: "file_written", path_glob: "out/*.md", min_count: 2 },
    { type: "file_written", path_glob: "out/*.md", content_contains: ["Summary"] },
    { type: "file_written", path_glob: "out/*.md", content_matches: "^Report" },
    { type: "file_content", path: "missing.md", not_contains: "x" },
    { type: "file_content", path: "out/report.md", not_matches: "Rep" },
    { type: "file_state", path: "edit.txt", state: "created" },
    { type: "file_state", path: "never.txt", state: "unchanged" },
    { type: "json_schema", path: "out/deep/data.json", schema: number("string") },
    { type: "json_schema", path: "out/report.md", schema: { type: "object" } },
    { type: "command", run: "test -f gone.txt" },
    { type: "command", run: "echo one", stdout_matches: "two" },
    { type: "regex_match", pattern: "Let me look" },
    { type: "regex_match", pattern: "ONLY IN A TOOL RESULT", target: "all_assistant_text" },
    { type: "regex", pattern: "critical", expect: "no-match" },
    { type: "contains", value: "0 critical findings", whole_word: true },
    { type: "exit_code", value: 2 },
    event({ event_type: "assistant", text_contains: "absent" }),
    tool({ tool: "bash", max_count: 0 }),
    // Neither the skill's own files nor git's are the agent's work.
    { type: "file_content", path: "**/SKILL.md", contains: "name" },
    { type: "file_search", path: "**/HEAD", pattern: "ref" },
    { type: "file_state", path: "{.agents,docs}/**/*.md", state: "exists" },
    { type: "file_created", path: "out//report.md", max_count: 0 },
    { type: "file_content", path: "dos.txt", not_matches: "(?m)a\\nb" },
    { type: "file_absent", path: "out/*.md" },
    { type: "command", run: `echo '{"score": true}'`, min_score: 0.5 },
  ],
  skipped: [
    { type: "python", code: "len(output) > 10" },
    { type: "regex_match", pattern: "<<EXPECTED_PATTERN>>" },
    "A sentence, with no judge to read it",
    event({ event_type: "system", subtype: "init" }),
    event({ event_type: "system", subtype: "hook_started" }),
    // Each of these would pass whatever the agent did.
    ...["~/.netrc", "/etc/hosts", "../.tmp/x"].map((path) => ({ type: "file_state", path, state: "absent" })),
    tool({ tool: "Write", name_matches: "ghost", max_count: 0 }),
    tool({ tool: "Bash", path_glob: "*", max_count: 0 }),
    { type: "not_contains", value: "Report", file: "out/report.md" },
    { type: "not_contains", text: "Does not mention any findings" },
    { pattern: "Found", should_match: false },
  ],
  hung: [{ type: "command", run: "tail -f /dev/null", timeout_seconds: 0.2 }],
};

const fixtures = { files: ["edit.txt", "gone.txt", "same.txt"].map((path) => ({ path, content: "old\n" })) };

test.for(Object.entries(EXPECTED))("checks that end in %s, each with a reason", async ([outcome, assertions]) => {
  const project = createProject({
    ...skillWith([{ prompt: "Go", fixtures, assertions: [...assertions, { type: "contains", value: "Found" }] }]),
    "skills/demo/evals/reply.schema.json": { type: "object", required: ["ok"] },
    "agent.sh": AGENT,
  });
  const { checks } = await project.runOnce();
  expect(checks).toHaveLength(assertions.length + 1);
  expect(checks.slice(0, -1).filter((check) => check.outcome !== outcome)).toEqual([]);
  for (const { reason } of checks) expect(reason).toMatch(/^.{8,}$/);
});

test("zoto's patterns and expected_filesystem", async () => {
  const expected_filesystem = {
    created: ["out/report.md"],
    modified: ["edit.txt", "same.txt"],
    removed: ["gone.txt"],
    unchanged: ["same.txt"],
  };
  const project = createProject({
    ...skillWith([{ prompt: "Go", fixtures, assertion_patterns: ["Found.*ok", "found"], expected_filesystem }]),
    "agent.sh": AGENT,
  });
  expect(outcomes((await project.runOnce()).checks)).toEqual(["pass", "fail", "pass", "pass", "fail", "pass", "pass"]);
});

test("a catastrophic pattern is stopped, and negation does not make that a pass", async () => {
  const project = createProject({
    ...skillWith([{ prompt: "Go", assertions: [{ type: "regex_match", pattern: "^(a+)+$", negate: true }] }]),
    "agent.sh": agentScript(`echo ${"a".repeat(60)}b`),
  });
  const { checks, code } = await project.runOnce();
  expect(checks).toMatchObject([{ outcome: "error", reason: expect.stringContaining("limit of 1 s") }]);
  expect(code).toBe(3);
});

test("a command check sees absolute paths as the trial left them", async () => {
  const project = createProject({
    ...skillWith([{ prompt: "Go", assertions: [{ type: "command", run: "cat link", stdout_contains: "here" }] }]),
    "agent.sh": agentScript('echo here > ../file; ln -s "$PWD/../file" link'),
  });
  expect(outcomes((await project.runOnce()).checks)).toEqual(["pass"]);
});

test("a file over the evidence cap is disclosed, not guessed at", async () => {
  const assertions = [
    { type: "file_content", path: "big", not_contains: "x" },
    { type: "file_written", path_glob: "big" },
    { type: "command", run: "test ! -s big" },
  ];
  const project = createProject({
    ...skillWith([{ prompt: "Go", assertions }]),
    "agent.sh": agentScript("head -c 40000000 /dev/zero > big"),
  });
  expect((await project.runOnce()).checks).toMatchObject([
    { outcome: "skipped", reason: expect.stringContaining("too large") },
    { outcome: "pass" },
    { outcome: "fail", reason: "exited with 1 and printed nothing" },
  ]);
});

test("a reason quotes whole words around a match, and marks its cuts", async () => {
  const project = createProject({
    ...skillWith([{ prompt: "Go", assertions: [says("Paris")] }]),
    "agent.sh": agentScript("echo The capital of France is Paris, which is unquestionably large."),
  });
  expect((await project.runOnce()).checks[0].reason).toBe('the reply has "…of France is Paris, which is…"');
});

test("an exact sequence passes over ToolSearch, unless it names it", async () => {
  const sequences = [["WebFetch"], ["ToolSearch", "WebFetch"], ["WebFetch", "ToolSearch"]];
  const assertions = sequences.map((tools) => ({ type: "tool_sequence", tools, mode: "exact" }));
  const project = createProject({
    ...skillWith([{ prompt: "Go.", assertions }]),
    "agent.sh": agentScript("call 1 ToolSearch {}; call 2 WebFetch {}; echo Done"),
  });
  expect(outcomes((await project.run()).checks)).toEqual(["pass", "pass", "fail"]);
});
