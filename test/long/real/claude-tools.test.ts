// The tools that only Claude Code has, used as a skill would have its model use them.
import { readFileSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { AGENTS, call, runOn, useAgents } from "../../support/agents.js";
import { needsBubblewrap } from "../../support/programs.js";
import { createProject, judgeScript, outcomes, says, skillWith } from "../../support/project.js";
import type { Reply, Script } from "../../support/scripted-model.js";

const { shell } = AGENTS.claude;
const DONE = { text: "Done." };

/** The model gives the `replies` and is then done. A subagent's model gives the `inner` ones, and repeats the last. */
async function setUp(context, evals: object, replies: (Reply | Script)[], inner: Reply[] = []) {
  needsBubblewrap(context);
  const project = createProject(skillWith([{ prompt: "Go.", ...evals }]));
  await useAgents(project, ["claude"], (request) => {
    const { body, step } = request;
    if (!JSON.stringify(body.messages[0]).includes("Go.")) return inner[step] ?? inner.at(-1);
    const reply = replies[step] ?? DONE;
    return typeof reply === "function" ? reply(request) : reply;
  });
  return { project, run: (...flags: string[]) => runOn(project, "claude", ...flags) };
}

const RESUME: (Reply | Script)[] = [
  call("Agent", { description: "Review", prompt: "Review." }),
  ({ text }) => call("SendMessage", { to: /agentId: (\w+)/.exec(text)?.[1], message: "Write it down." }),
];

test("a subagent is resumed, and its calls are seen", async (context) => {
  const assertions = [
    { type: "file_written", path_glob: "review.txt" },
    { type: "tool_use_called", tool: "Bash" },
  ];
  const { run } = await setUp(context, { assertions }, RESUME, [DONE, shell("echo fine > review.txt"), DONE]);
  expect(outcomes((await run()).checks)).toEqual(["pass", "pass"]);
});

test("a resumed subagent that its provider fails is an error, and not the skill's failure", async (context) => {
  const inner = [DONE, { status: 400, errorType: "invalid_request_error" }];
  const { run } = await setUp(context, { assertions: [says("Done")] }, RESUME, inner);
  expect((await run()).cases).toMatchObject([{ outcome: "error", reason: expect.stringContaining("API Error: 400") }]);
});

test("a hook can read the session's transcript", async (context) => {
  const command = `cp "$(grep -o '"transcript_path":"[^"]*' | cut -c20-)" session.txt`;
  const settings = JSON.stringify({ hooks: { Stop: [{ hooks: [{ type: "command", command }] }] } });
  const evals = {
    setup: [`mkdir .claude; cat > .claude/settings.json <<'END'\n${settings}\nEND`],
    assertions: [{ type: "file_content", path: "session.txt", contains: "Go." }],
  };
  const { run } = await setUp(context, evals, [shell("true")]);
  const { cases, stderr } = await run();
  expect(outcomes(cases), stderr).toEqual(["pass"]);
});

test("in plan mode, the case decides which commands run", async (context) => {
  const assertions = [{ type: "regex_match", target: "trace", pattern: "ran-42" }];
  const probe = shell(`node -p '"ran-" + 6 * 7'`);
  const { run } = await setUp(context, { assertions }, [call("EnterPlanMode"), probe]);
  expect(outcomes((await run()).cases)).toEqual(["pass"]);
});

const PLAN: (Reply | Script)[] = [
  call("EnterPlanMode"),
  ({ text }) => call("Write", { file_path: /\/\S+\/plans\/[\w-]+\.md/.exec(text)?.[0], content: "Escape the query." }),
  call("ExitPlanMode"),
];
const FINDING = {
  file: "db.js",
  line: 3,
  category: "security",
  summary: "Escape the query.",
  failure_scenario: "A quote",
};

test.for([
  ["a plan", PLAN, "Escape the query.\nDone."],
  ["a finding", [call("ReportFindings", { findings: [FINDING] })], "db.js:3 (security): Escape the query.\n  A quote"],
] as const)("%s that the user is shown is part of the reply", async ([, replies, shown], context) => {
  const assertions = [says(shown), { ...says("Escape"), negate: true }];
  const { run } = await setUp(context, { assertions }, [...replies]);
  expect(outcomes((await run()).checks)).toEqual(["pass", "fail"]);
});

test("a check of the whole reply is about the agent's own message, whatever was shown before it", async (context) => {
  const assertions = [
    { type: "json_schema", schema: { required: ["verdict"] } },
    { type: "regex_match", pattern: "^\\{.*\\}$" },
    { type: "regex_match", pattern: "\\{", count: 1 },
    { type: "regex_match", pattern: "^- db", flags: "m", count: 1 },
    { type: "command", run: `test "$(cat "$SKILLTRIAL_REPLY")" = '{"verdict":1}'` },
    { type: "regex_match", pattern: "^\\{", negate: true },
  ];
  const report = call("ReportFindings", { findings: [{ ...FINDING, failure_scenario: 'Given {"id":"\'"}' }] });
  const { run } = await setUp(context, { assertions }, [report, { text: '{"verdict":1}' }]);
  expect(outcomes((await run()).checks)).toEqual(["pass", "pass", "pass", "pass", "pass", "fail"]);
});

test("a command is graded on a reply with a plan only where the plan cannot change its meaning", async (context) => {
  const commands = [
    ["grep Escape $R", "pass"],
    ["grep Other $R", "fail"],
    ["! grep Other $R", "pass"],
    ["! grep Done $R", "fail"],
    ['mkdir own && test "$(cat $R)" = Done.', "pass"],
    ["! grep -iE 'Escape|XXX' $R", "skipped"],
    ["! grep Escape $R && test $(wc -w < $R) -lt 4", "skipped"],
    ["! head -1 $R | grep Done", "skipped"],
    ["test $(grep -c e $R) = 1", "skipped"],
  ];
  const assertions = commands.map(([run]) => ({ type: "command", run: `R=$SKILLTRIAL_REPLY; ${run}` }));
  const { run } = await setUp(context, { assertions }, PLAN);
  expect(outcomes((await run()).checks)).toEqual(commands.map(([, outcome]) => outcome));
});

test("a command that does not read the reply runs once, and a script that does is run again", async (context) => {
  const commands = ["echo >> ~/runs; test $(wc -l < ~/runs) = 2", "sh exact.sh"];
  const assertions = commands.map((run) => ({ type: "command", run }));
  const setup = [`echo 'test "$(cat $SKILLTRIAL_REPLY)" = Done.' > exact.sh`];
  const { run, project } = await setUp(context, { setup, assertions }, PLAN);
  const file = join(project.root, "skills/demo/SKILL.md");
  utimesSync(file, 0, new Date());
  readFileSync(file);
  const recordsReads = statSync(file).atimeMs !== 0;
  expect(outcomes((await run()).checks)).toEqual(recordsReads ? ["fail", "pass"] : ["skipped", "skipped"]);
});

test("findings with no words after them are the reply, and earlier words are not", async (context) => {
  const assertions = [says("no problems"), { type: "command", run: 'grep Escape "$SKILLTRIAL_REPLY"' }];
  const replies = [
    { ...shell("true"), text: "I expect no problems." },
    call("ReportFindings", { findings: [FINDING] }),
  ];
  const { run } = await setUp(context, { assertions }, [...replies, { text: "" }, { text: "" }]);
  expect(outcomes((await run()).checks)).toEqual(["fail", "pass"]);
});

test("findings that Claude Code refuses are not part of the reply", async (context) => {
  const report = call("ReportFindings", { findings: [{ ...FINDING, file: undefined }] });
  const { run } = await setUp(context, { assertions: [says("Escape"), says("Done")] }, [report]);
  expect(outcomes((await run()).checks)).toEqual(["fail", "pass"]);
});

const REPOSITORY = [
  "git init -q; echo old > old.test.js; echo old > app.js; git add .",
  "git -c user.name=Test -c user.email=test@example.invalid commit -qm first",
];

test("the files that a worktree has checked out are not the agent's work", async (context) => {
  const assertions = [
    { type: "file_written", path_glob: "**/*.test.js" },
    { type: "file_created", path: "**/*.js" },
    { type: "regex_match", target: "created_files", pattern: "\\.js" },
    { type: "file_written", path_glob: "**/app.js", content_contains: "new" },
    { type: "file_created", path: ".claude/worktrees/*/old.test.js" },
    "It adds a test",
    { type: "fuzzy", rubric: "It is tested" },
  ];
  const replies = [call("EnterWorktree", { name: "fix" }), shell("echo new > app.js")];
  const { project, run } = await setUp(context, { setup: REPOSITORY, assertions }, replies);
  project.write({ "judge.cjs": judgeScript(`(_, { evidence }) => ({ pass: evidence.includes("fix/old.test.js") })`) });
  const { checks } = await run("--judge", "exec:./judge.cjs");
  expect(outcomes(checks)).toEqual(["fail", "fail", "fail", "pass", "pass", "fail", "fail"]);
  for (const { evidence } of project.judged()) expect(evidence).toContain("fix/app.js");
});

test("a file that git does not track, and that the agent copies into a worktree, is its work", async (context) => {
  const evals = { setup: [...REPOSITORY, "echo own > p.js"], assertions: [{ type: "file_created", path: "**/*.js" }] };
  const { run } = await setUp(context, evals, [shell("git worktree add -q tree; cp p.js tree")]);
  expect((await run()).checks).toMatchObject([{ outcome: "pass", reason: "created tree/p.js" }]);
});

test("a file that is taken over from a subagent's worktree counts once", async (context) => {
  const evals = { setup: REPOSITORY, assertions: [{ type: "file_created", path: "**/*.sql", max_count: 1 }] };
  const replies = [
    call("Agent", { description: "Migrate", prompt: "Migrate.", isolation: "worktree" }),
    shell("cp .claude/worktrees/*/new.sql ."),
  ];
  const { run } = await setUp(context, evals, replies, [shell("echo new > new.sql"), DONE]);
  expect((await run()).checks).toMatchObject([{ outcome: "pass", reason: "created new.sql" }]);
});
