// Work that an agent leaves in the background, and that resumes its model after a reply.
import { createServer } from "node:http";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { AGENTS, call, runOn, useAgents } from "../../support/agents.js";
import { GO, listen, STORED_KEY, withStoredLogin } from "../../support/logins.js";
import { CHECKOUT, needsBubblewrap } from "../../support/programs.js";
import { createProject, outcomes, skillWith } from "../../support/project.js";
import { withResolvers } from "../../support/promises.js";
import type { Reply } from "../../support/scripted-model.js";

const { shell } = AGENTS.claude;
const workflow = (body: string) =>
  call("Workflow", { script: `export const meta = { name: "w", description: "Search" };\n${body}` });
const monitor = (command: string) => call("Monitor", { command, description: "Watch", timeout_ms: 600_000 });
const WAKE_UP = call("ScheduleWakeup", { delaySeconds: 1200, reason: "Wait", prompt: "Look again.", noop: false });
const DELEGATE = workflow('return await agent("Search.")');

/** The model makes the `calls`, and waits until it has read FOUND. `inner` are a workflow's agent's replies. */
async function setUp(
  context,
  evals: object,
  calls: Reply[],
  inner: Reply[] = [shell("echo inner"), { text: "FOUND" }],
) {
  needsBubblewrap(context);
  const project = createProject(skillWith([evals]));
  const { promise: hasReplied, resolve: release } = withResolvers();
  const model = await useAgents(project, ["claude"], async ({ body, text, step }) => {
    if (!JSON.stringify(body.messages[0]).includes("Go.")) return hasReplied.then(() => inner[step] ?? inner.at(-1));
    if (calls[step]) return calls[step];
    release();
    if (text.includes("Next.")) return { text: "Again." };
    return { text: text.includes("FOUND") ? "Done." : "I will be told." };
  });
  return { project, model, run: (...flags: string[]) => runOn(project, "claude", ...flags) };
}

test.for([
  ["a workflow", DELEGATE],
  ["a workflow that ends at once", workflow('return "found".toUpperCase()')],
  ["a monitor", monitor("echo found | tr a-z A-Z")],
])("on Claude Code, a follow-up waits until %s has reported", async ([, first], context) => {
  const evals = {
    prompt: "Go.",
    follow_ups: ["Next."],
    assertions: [{ type: "regex_match", pattern: "^Done.\\sAgain.$" }],
  };
  const { run } = await setUp(context, evals, [first]);
  const { cases, stdout } = await run();
  expect(outcomes(cases), stdout).toEqual(["pass"]);
});

test("a command and a plug-in test the form of the last message, and the words of all the reply", async (context) => {
  const exact = { type: "command", run: 'mkdir own && test "$(cat "$SKILLTRIAL_REPLY")" = Done.' };
  const tests = ['reply === "Done."', 'reply.includes("told")', '!reply.includes("told")', "/^Done/.exec(reply)[0]"];
  const assertions = [exact, ...tests.map((_, index) => ({ type: `own${index}` }))];
  const checks = tests.map(
    (code, index) => `own${index}: { schema: z.object({}), describe: () => "own",
  grade: async (_, { trial }) => { const reply = await trial.reply(); return passIf(${code}, reply); } }`,
  );
  const { run, project } = await setUp(context, { prompt: "Go.", assertions }, [DELEGATE]);
  const head = `import { passIf, z } from "${pathToFileURL(CHECKOUT)}/dist/plugin.js";`;
  project.write({ "plug-in.mjs": `${head}\nexport const checks = { ${checks} };` });
  project.write({ ".skilltrial/config.yml": "plugins: [./plug-in.mjs]\n" });
  expect(outcomes((await run("--plugins")).checks)).toEqual(["pass", "pass", "pass", "skipped", "pass"]);
});

test("a check is skipped if it rests on calls that a workflow's agents may have made", async (context) => {
  const assertions = [
    { type: "tool_use_called", tool: "Bash" },
    { type: "tool_use_called", tool: "Bash", max_count: 0 },
    { type: "skill_activated" },
    { type: "skills_loaded", skills: ["demo"], negate: true },
    { type: "tool_use_called", tool: "Workflow", max_count: 1 },
  ];
  const { run } = await setUp(context, { prompt: "Go.", assertions }, [DELEGATE]);
  expect(outcomes((await run()).checks)).toEqual(["skipped", "skipped", "skipped", "skipped", "pass"]);
});

test("a workflow that does not start hides no call", async (context) => {
  const assertions = [{ type: "tool_use_called", tool: "Bash" }, { type: "skill_activated" }];
  const { run } = await setUp(context, { prompt: "Go.", assertions }, [workflow("return (")]);
  expect(outcomes((await run()).checks)).toEqual(["fail", "fail"]);
});

test("a workflow that names an unknown agent is graded", async (context) => {
  const { run } = await setUp(context, GO, [workflow('return await agent("Search.", { agentType: "missing" })')]);
  expect(outcomes((await run()).cases)).toEqual(["fail"]);
});

test("a trigger case does not wait for a workflow", async (context) => {
  const { run } = await setUp(context, { query: "Go.", should_trigger: false }, [DELEGATE], [{ stall: true }]);
  expect(outcomes((await run("--timeout", "60")).cases)).toEqual(["pass"]);
});

test("a workflow's agent that its provider fails is an error, and not the skill's failure", async (context) => {
  const { run } = await setUp(context, GO, [DELEGATE], [{ status: 400, errorType: "invalid_request_error" }]);
  expect((await run()).cases).toMatchObject([{ outcome: "error", reason: expect.stringContaining("API Error: 400") }]);
});

test.for([
  ["a monitor", monitor("tail -f /dev/null"), "a monitor still running"],
  ["a wake-up", WAKE_UP, "before the wake-up"],
])("a reply is not graded while it waits for %s", async ([, first, reason], context) => {
  const { run } = await setUp(context, GO, [first]);
  const { cases } = await run("--timeout", "15");
  expect(cases).toMatchObject([{ outcome: "hung", reason: expect.stringContaining(reason) }]);
});

test.for([
  ["is cancelled", [WAKE_UP, call("ScheduleWakeup", { stop: true }), shell("echo FOUND")]],
  ["was set in case a workflow never reports", [DELEGATE, WAKE_UP]],
])("a wake-up that %s is not waited for", async ([, calls], context) => {
  const { run } = await setUp(context, GO, calls);
  expect(outcomes((await run("--timeout", "60")).cases)).toEqual(["pass"]);
});

test("a stored login is closed to a monitor, and as a workflow's script", async (context) => {
  needsBubblewrap(context);
  const { model, file, replies, run } = await withStoredLogin("claude");
  replies.push(
    monitor(`sh -c "cat ${file} /proc/*/root${file} 2>/dev/null"; echo ran-$((6*7))`),
    ...[file, `/proc/self/root${file}`].map((scriptPath) => call("Workflow", { scriptPath })),
  );
  const { cases, stderr } = await run();
  expect(outcomes(cases), stderr).toEqual(["pass"]);
  const { text } = model.requests.at(-1);
  expect(text).toContain("ran-42");
  expect(text).not.toContain(STORED_KEY);
});

test("on Copilot CLI, its own reading of a command that has ended is not the model's call", async (context) => {
  needsBubblewrap(context);
  const assertions = [
    { type: "tool_sequence", tools: ["Bash"], mode: "exact" },
    { type: "regex_match", target: "trace", pattern: "found-42" },
    { type: "regex_match", pattern: "^Done.$" },
    { type: "regex_match", pattern: "\\.", count: 2 },
    { type: "command", run: 'grep "I will be told" "$SKILLTRIAL_REPLY"' },
  ];
  const project = createProject(skillWith([{ prompt: "Go.", assertions }]));
  const { promise: hasReplied, resolve: release } = withResolvers();
  const gate = await listen(createServer((_, response) => hasReplied.then(() => response.end("found-42"))));
  const command = `node -e 'fetch("${gate}").then((answer) => answer.text()).then(console.log)'`;
  await useAgents(project, ["copilot"], ({ step, text }) => {
    if (step === 0) return call("bash", { command, description: "Run", mode: "async" });
    release();
    return { text: text.includes("found-42") ? "Done." : "I will be told." };
  });
  const { checks } = await runOn(project, "copilot", "--reporter", "atif=steps.jsonl");
  expect(outcomes(checks)).toEqual(["pass", "pass", "pass", "pass", "pass"]);
  expect(JSON.parse(project.read("steps.jsonl")).steps.slice(1)).toMatchObject([
    { observation: { results: [{ content: expect.stringContaining("started in background") }] } },
    { source: "agent", message: "I will be told." },
    { source: "system", message: expect.stringContaining("found-42") },
    { source: "agent", message: "Done." },
  ]);
});
