import { truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { replayOf } from "../../src/capture/draft.js";
import { openLog } from "../../src/capture/logs/index.js";
import { maskerOf } from "../../src/capture/secrets.js";
import { usualRange } from "../../src/capture/turns.js";
import { claude, claudeLog, jsonLines } from "../support/logs.js";
import { createProject, type Files } from "../support/project.js";

const { user, reply, call, read, shell } = claude;
const DEMO = { name: "demo", frontmatter: {} } as never;

function open(text: string, more: Files = {}) {
  return openLog(join(createProject({ "log.jsonl": text, ...more }).root, "log.jsonl"));
}

async function replay(
  steps: object[][],
  { project = createProject(), cwd = project.root, time = Date.now() + 5000, stub = [] } = {},
) {
  const { conversation } = await open(claudeLog(cwd, steps, time));
  return replayOf(conversation, { first: 1, last: conversation.turns.length }, { root: project.root, all: [], stub });
}

test("Claude Code's log gives what the user typed and kept, and what subagents did", async () => {
  const steps = [
    user("<command-name>/model</command-name>\n<command-args>opus</command-args>"),
    user("<local-command-stdout>Set</local-command-stdout>"),
    user("Taken back", { parentUuid: "fork" }),
    reply("Gone"),
    user(
      "<command-message>demo</command-message>\n<command-name>/kit:demo</command-name>\n<command-args>eu</command-args>",
      { parentUuid: "fork" },
    ),
    user("Base directory for this skill", { isMeta: true }),
    call("AskUserQuestion", {}, "", { answers: { "Which?": "blue" } }),
    call("Bash", { command: "gh repo delete" }, "The user doesn't want to proceed", {}, true),
    user("<task-notification>done</task-notification>"),
    user("A summary", { isCompactSummary: true }),
  ];
  const { conversation } = await open(claudeLog("/p", steps, 1000), {
    "log/subagents/agent-1.jsonl": claudeLog("/p", [user("Review"), shell("gh run list", "no", 3)], 2000),
  });
  expect(conversation.turns).toMatchObject([
    {
      text: "/kit:demo eu",
      steps: [{ name: "kit:demo" }, { type: "answer", text: "blue" }, { tool: "Bash", output: "no", exitCode: 3 }],
    },
  ]);
});

test("Codex's log gives each call once, with or without items, less what was rolled back", async () => {
  const line = (payload: object) => ({ type: "event_msg", payload });
  const item = (value: object) => line({ type: "item_completed", item: value });
  const ran = (call_id: string, cmd: string) =>
    line({ type: "function_call", name: "exec_command", call_id, arguments: JSON.stringify({ cmd }) });
  const ended = (call_id: string) =>
    line({ type: "function_call_output", call_id, output: "Process exited with code 2\nOutput:\nbad\n" });
  const { conversation } = await open(
    jsonLines([
      { type: "session_meta", payload: { cwd: "/p" } },
      line({ type: "message", role: "user", content: [{ text: "<environment_context>" }] }),
      item({ type: "UserMessage", content: [{ text: "Go" }] }),
      ran("1", "gh a"),
      item({
        type: "CommandExecution",
        id: "1",
        command: ["bash", "-lc", "gh a"],
        cwd: "file:///p/a%20b",
        aggregated_output: "ok",
        exit_code: 0,
      }),
      ended("1"),
      ran("2", "gh b"),
      ended("2"),
      line({ type: "user_message", message: "Taken back" }),
      line({ type: "thread_rolled_back", num_turns: 1 }),
    ]),
  );
  expect(conversation.turns).toMatchObject([
    {
      text: "Go",
      steps: [
        { input: { command: "gh a" }, output: "ok", cwd: "/p/a b" },
        { input: { command: "gh b" }, output: "bad\n", exitCode: 2 },
      ],
    },
  ]);
});

test("Gemini CLI's log is read as lines or as one document, without its wrappers", async () => {
  const output =
    "<untrusted_context>\nOutput: nope\nExit Code: 3\nBackground PIDs: 2, NaN\nProcess Group PGID: 1\n</untrusted_context>";
  const ran = {
    name: "run_shell_command",
    args: { command: "gh a" },
    status: "success",
    result: [{ functionResponse: { response: { output } } }],
  };
  const parts = ["Go @a.txt", "\nContent from @a.txt:\n", "one\n"].map((text) => ({ text }));
  const messages = [
    { id: "0", type: "user", content: [{ text: "<session_context>\n- **Workspace Directories:**\n  - /p\n" }] },
    { id: "1", type: "user", content: parts, displayContent: parts.slice(0, 1) },
    { id: "2", type: "gemini", content: "", toolCalls: [{ ...ran, status: "scheduled" }] },
    { id: "2", type: "gemini", content: "", toolCalls: [ran] },
  ];
  const rewound = [{ id: "3", type: "user", content: "Taken back" }, { $rewindTo: "3" }];
  for (const text of [
    jsonLines([{ projectHash: "h" }, ...messages, ...rewound]),
    JSON.stringify({ projectHash: "h", messages }, null, 2),
  ]) {
    expect((await open(text)).conversation).toMatchObject({
      cwd: "/p",
      turns: [
        {
          text: "Go @a.txt",
          steps: [
            { tool: "Read", original: "one\n" },
            { output: "nope", exitCode: 3 },
          ],
        },
      ],
    });
  }
});

test("a damaged log is read with a warning, and what is no log or too large is refused", async () => {
  const good = claudeLog("/p", [user("Go"), reply("Done")]);
  const damaged = await open(`\ufeff${good.replaceAll("\n", "\r\n")}\0\0\n{"type":"us`);
  expect(damaged.conversation.turns).toMatchObject([{ text: "Go", steps: [{ text: "Done" }] }]);
  expect(damaged.warnings).toMatchObject([{ line: 3, message: expect.stringContaining("2 lines are not JSON") }]);
  await expect(open("")).rejects.toThrow("empty file");
  await expect(open('a,b\n{"a":1}\n')).rejects.toThrow("not a log of Claude Code");
  await expect(open(claudeLog("/p", [reply("Hm")]))).rejects.toThrow("no message from the user");
  await expect(open(`${good}{"a":"${"x".repeat(17 * 2 ** 20)}"}\n`)).rejects.toMatchObject({
    diagnostics: [{ code: "log-too-large", line: 3 }],
  });
  const { root } = createProject({ big: good });
  truncateSync(join(root, "big"), 2 ** 30);
  await expect(openLog(join(root, "big"))).rejects.toThrow("The log has 1 GiB, and the limit is 256 MiB.");
  await expect(openLog(root)).rejects.toThrow("not a file");
});

test("a case runs from the request through its answers, and stops before a correction", async () => {
  const steps = [
    ...[user("Hello"), reply("Hi.")],
    ...[user("Ship it"), reply("Which region?")],
    ...[user("eu"), call("Skill", { skill: "demo" }), reply("Are you sure?")],
    ...[user("yes"), call("Write", { file_path: "out" }), reply("Done. Anything else?")],
    user("You forgot the tag"),
  ];
  const { conversation } = await open(claudeLog("/p", steps));
  expect(usualRange(conversation.turns, DEMO)).toEqual({ first: 2, last: 4 });
  expect((await replay(steps.slice(2))).given).toEqual({
    prompt: "Ship it",
    answers: ["eu", "yes"],
    follow_ups: ["You forgot the tag"],
  });
});

test("stubs and mocks answer what another run would ask", async () => {
  const { given, notes } = await replay(
    [
      user("Go"),
      shell(
        `cd app && GH_PAGER= gh pr create --title "a; b" --body "$(cat <<'END'\nkubectl delete\nEND\n)" 2>&1`,
        "pull/7",
      ),
      shell("gh pr list", "all"),
      shell("gh pr list --state closed", "none", 1),
      shell("curl -s https://example.com/v1/$ID | jq .name", "bob"),
      shell("aws s3 ls", "aws: command not found", 127),
      shell("acme up", "up"),
      shell("pandoc -v"),
      call("mcp__plugin_kit_shop__count", { item: "nail", note: "in a hurry" }, "2"),
      call("mcp__shop__count", { item: "nail" }, "102"),
      call("mcp__shop__count", { item: "bolt" }, "Not sold", {}, true),
    ],
    { stub: ["acme"] },
  );
  expect(given.stubs).toEqual({
    gh: [
      { args: "pr list --state closed", stderr: "none", exit_code: 1 },
      { args: "pr create", stdout: "pull/7" },
      { args: "pr list", stdout: "all" },
    ],
    curl: [{ args: "*https://example.com/v1/*", stdout: "bob" }],
    acme: [{ args: "up", stdout: "up" }],
  });
  expect(given.mcp).toMatchObject({
    shop: {
      tools: {
        count: {
          replies: [
            { args: { item: "nail" }, results: ["2", "102"] },
            { args: { item: "bolt" }, error: "Not sold" },
          ],
        },
      },
    },
  });
  expect(notes).toEqual([expect.stringContaining("the whole line"), expect.stringContaining("for real: pandoc.")]);
});

test("fixtures are the files as they were, and never what the agent made or what is private", async () => {
  const project = createProject({
    "long.txt": "old\n",
    "in.csv": "a,b\n",
    "pic.png": Buffer.from([0, 255]),
    "../home/diary.txt": "mine",
  });
  project.env.GIT_COMMITTER_DATE = "2020-01-01T00:00:00Z";
  project.commit();
  project.write({ "long.txt": "new\n", "out.csv": "made\n" });
  const { given, notes } = await replay(
    [
      user(`Tidy ${project.root}/in.csv into out.csv, like /data/model.csv. See ${project.home}/diary.txt`),
      read("/data/model.csv", "x\n"),
      read("/etc/other.conf", "y\n"),
      read("long.txt", "ol", 9),
      read("pic.png", "", 9),
      read(".env", "A=1\n"),
      shell("sed -n '1,200p' gone.md", "whole"),
      call("Write", { file_path: "mine.txt" }),
      read("mine.txt", "z\n"),
      shell("python3 tidy.py in.csv out.csv > log.txt"),
      shell("cat out.csv", "made"),
      shell("cat log.txt", "ran"),
    ],
    { project, time: Date.parse("2021-01-01") },
  );
  expect(given.prompt).toMatch(/^Tidy in.csv into out.csv, like model.csv. See /);
  expect(given.fixtures).toEqual([
    { path: "in.csv", content: "a,b\n" },
    { path: "model.csv", content: "x\n" },
    { path: "long.txt", content: "old\n" },
    { path: "pic.png", from: "pic.png" },
    { path: "gone.md", content: "whole\n" },
  ]);
  expect(notes.flatMap((note) => /^(\S+) was left out/.exec(note)?.[1] ?? [])).toEqual([
    "out.csv",
    "/etc/other.conf",
    ".env",
  ]);
  expect(notes.flatMap((note) => /^(\S+) has changed/.exec(note)?.[1] ?? [])).toEqual(["long.txt"]);
});

test("a log from another folder opens no file there", async () => {
  const project = createProject({ "../home/diary.txt": "mine" });
  const { given, notes } = await replay([user("Read diary.txt"), read("diary.txt", "mi", 9)], {
    project,
    cwd: project.home,
  });
  expect(given.fixtures).toBeUndefined();
  expect(notes).toEqual([expect.stringContaining("diary.txt was left out")]);
});

test("secrets are told by their names and places, and code is left as it is", () => {
  const { root } = createProject({ ".env": "DB_PASSWORD=from-dotenv\nNODE_ENV=production\n" });
  const secret = [
    "export API_TOKEN=opensesame",
    '{"client_secret": "correct horse"}',
    "password: hunter22",
    "the password is tr0ub4dor.",
    "curl -H 'Authorization: Bearer abc.def-123' -u bob:swordfish",
    "login --password letmein",
    "postgres://bob:s3cretpw@db/app",
    "again hunter22, from-dotenv, from-the-env and in-an-input",
  ].join("\n");
  const plain =
    'token: string; password = getpass(); api_key=os.environ["K"]; TOKEN=$TOKEN sort_key="created" the token is missing in production';
  const mask = maskerOf([secret, plain, { api_key: "in-an-input" }], root, { DEPLOY_TOKEN: "from-the-env" }).text;
  expect(mask(secret)).not.toMatch(/opensesame|horse|hunter|tr0ub|abc\.def|swordfish|letmein|s3cretpw|from-|in-an/);
  expect(mask(plain)).toBe(plain);
});

test("a secret that a command printed, or took after a short flag, stays out of the stubs", async () => {
  const { given } = await replay([
    user("Go"),
    shell("op read op://team/wiki/login", "Zq81kkPw77xLm\n"),
    shell("gcloud auth print-access-token", "c.b0Aaekm1K-9x"),
    shell("curl -d Zq81kkPw77xLm https://example.com", "DB_PASS=plumtree"),
    shell("mysql -uroot -phunter2x shop", "12 rows"),
    shell("redis-cli -a wombat99 ping", "PONG"),
    shell("gh secret list", "DEPLOY_KEY 2026-03-01"),
    shell("gh pr create --title 'Rotate the token'", "https://example.com/pull/7"),
    shell("gh run view --json conclusion", 'first_pass="complete"'),
  ]);
  const text = JSON.stringify(given);
  expect(text).not.toMatch(/Zq81|b0Aaekm|plumtree|hunter2x|wombat99/);
  for (const kept of ["12 rows", "DEPLOY_KEY 2026-03-01", "pull/7", "complete"]) expect(text).toContain(kept);
  expect(given.stubs.mysql).toEqual([{ args: "-uroot -p* shop", stdout: "12 rows" }]);
});
