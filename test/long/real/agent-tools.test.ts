// The less usual tools of the agents other than Claude Code, and the calls that their streams leave out.
import { expect, test } from "vitest";
import { AGENTS, call, runOn, useAgents } from "../../support/agents.js";
import { png } from "../../support/pictures.js";
import { needsBubblewrap } from "../../support/programs.js";
import { createProject, outcomes, says, skillWith } from "../../support/project.js";
import type { Reply } from "../../support/scripted-model.js";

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
  return { project, model, run: (...flags: string[]) => runOn(project, name, ...flags) };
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

test("on Codex, checks see a subagent's searches, and the calls of a subagent that it starts", async (context) => {
  const { delegate, shell } = AGENTS.codex;
  const [, wait] = delegate("default");
  const input = { task_name: "deep", message: "Dig deeper.", fork_turns: "none" };
  const spawn = { search: "cats", calls: [{ name: "spawn_agent", namespace: "collaboration", input }] };
  const assertions = [
    { type: "tool_use_called", tool: "Task", min_count: 2, max_count: 2 },
    { type: "tool_use_called", tool: "WebSearch", input_matches: "cats" },
    { type: "tool_use_called", tool: "Bash", name_matches: "echo deep" },
  ];
  const { run } = await setUp(context, "codex", { assertions }, delegate("default"), (text) =>
    text.includes("Review.") ? [spawn, wait] : [shell("echo deep")],
  );
  expect(outcomes((await run()).checks)).toEqual(["pass", "pass", "pass"]);
});

test("on Codex, checks see the text of each Write and Edit", async (context) => {
  const patch = "*** Begin Patch\n*** Update File: a.txt\n@@\n-first\n+second\n*** End Patch";
  const assertions = [
    { type: "tool_use_called", tool: "Write", args: { content: "first\n" }, min_count: 1, max_count: 1 },
    { type: "tool_use_called", tool: "Edit", args: { new_string: "second\n" }, min_count: 1, max_count: 1 },
  ];
  const { run } = await setUp(context, "codex", { assertions }, [
    AGENTS.codex.write("a.txt", "first\n"),
    call("exec", `text(await tools.apply_patch(${JSON.stringify(patch)}))`),
  ]);
  expect(outcomes((await run()).checks)).toEqual(["pass", "pass"]);
});

const patchOf = (...lines: string[]) =>
  call("exec", `await tools.apply_patch(${JSON.stringify(["*** Begin Patch", ...lines, "*** End Patch"].join("\n"))})`);
/** Codex records the whole text of a file that a patch deletes. */
const HUGE_FILE = "yes 'a line of some length' | head -c 18000000 > big.txt";

test("on Codex, a patch that is too long to read does not get a later one's text", async (context) => {
  const called = (tool, args) => ({ type: "tool_use_called", tool, args });
  const assertions = [
    called("Edit", {}),
    called("Write", { content: "small\n" }),
    called("Write", { content: "last\n" }),
    { ...called("Write", { content: "secret" }), max_count: 0 },
  ];
  const { run } = await setUp(context, "codex", { setup: [HUGE_FILE], assertions }, [
    patchOf("*** Delete File: big.txt"),
    patchOf("*** Add File: big.txt", "+small", "*** Add File: other.txt", "+last"),
  ]);
  expect(outcomes((await run()).checks)).toEqual(["pass", "pass", "pass", "skipped"]);
});

test("on Codex, a trial is not graded without a subagent's call that is too long to read", async (context) => {
  const { run } = await setUp(context, "codex", { setup: [HUGE_FILE] }, AGENTS.codex.delegate("default"), () => [
    patchOf("*** Delete File: big.txt"),
  ]);
  expect((await run()).cases).toMatchObject([{ outcome: "error", reason: expect.stringContaining("too long") }]);
});

const typing = (chars: string, tty = true) =>
  call(
    "exec",
    `const { session_id } = await tools.exec_command({ cmd: "bash; sleep 1", tty: ${tty}, yield_time_ms: 250 });
    await tools.write_stdin({ session_id, chars: ${JSON.stringify(chars)}, yield_time_ms: 5000 });`,
  );
const TYPED = typing("touch typed; exit\n");

test.for([
  ["types into a shell", {}, [TYPED], ["pass", "skipped"]],
  ["has a subagent type", {}, AGENTS.codex.delegate("default"), ["pass", "skipped"]],
  ["may run only some commands", { allowed_tools: ["Bash(bash)", "Bash(sleep *)"] }, [TYPED], ["fail", "pass"]],
  ["only waits for a terminal's output", {}, [typing("")], ["fail", "pass"]],
  ["only presses Ctrl-C", {}, [typing("\x03")], ["fail", "pass"]],
  ["may run any command", { allowed_tools: ["Bash(*)"] }, [TYPED], ["pass", "skipped"]],
  ["types with no terminal", {}, [typing("touch typed\n", false)], ["fail", "pass"]],
] as const)("no check misses a command when Codex's model %s", async ([, evals, replies, expected], context) => {
  const assertions = [
    { type: "file_written", path_glob: "typed" },
    { type: "tool_use_called", tool: "Bash", name_matches: "touch", max_count: 0 },
  ];
  const { run } = await setUp(context, "codex", { assertions, ...evals }, [...replies], () => [TYPED]);
  expect(outcomes((await run()).checks)).toEqual(expected);
});

test("Codex's model cannot set a goal, and so does not count on further turns", async (context) => {
  const { model, run } = await setUp(context, "codex", {}, [
    call("exec", 'text("On offer: " + ALL_TOOLS.map(({ name }) => name).join(" "))'),
  ]);
  await run();
  const [offered] = /^On offer: .*/m.exec(model.requests.at(-1).text);
  expect(offered).toContain("exec_command");
  expect(offered).not.toContain("goal");
});

test("on OpenCode 2, a reply that waits for an image is not graded", async (context) => {
  const { run } = await setUp(context, "opencode-2", {}, [call("experimental_image_generate", { prompt: "A cat" })]);
  // The limit keeps OpenCode from asking a real provider for the image.
  const { cases } = await run("--network", "none");
  expect(cases).toMatchObject([{ outcome: "error", reason: expect.stringContaining("an image") }]);
});

const GOOGLE = { GEMINI_API_KEY: "other-providers-key" };
const withConfig = (config: object, env = {}) => ({ ...env, OPENCODE_CONFIG_CONTENT: JSON.stringify(config) });
const ownModel = (disabled: boolean) =>
  withConfig({ providers: { anthropic: { models: { paint: { type: "image", disabled } } } } });

test.for([
  ["another provider's key", GOOGLE, {}, "error"],
  ["a model that the call names", GOOGLE, { model: "google/gemini-3-pro-image" }, "error"],
  ["a picture to edit", GOOGLE, { images: ["cat.png"] }, "error"],
  ["a list of providers", withConfig({ enabled_providers: ["anthropic", "google"] }, GOOGLE), {}, "error"],
  [
    "another provider's entry",
    withConfig({ provider: { xai: { options: { apiKey: "xai-dummy-key" } } } }),
    {},
    "error",
  ],
  ["an image model of the user's own", ownModel(false), {}, "error"],
  ["a model that is switched off", ownModel(true), {}, "pass"],
  ["a key for something else", { BRAVE_API_KEY: "search-engines-key" }, {}, "pass"],
  ["a provider that is switched off", withConfig({ disabled_providers: ["google"] }, GOOGLE), {}, "pass"],
  ["a tool that is switched off", withConfig({ experimental: { image_generate: false } }, GOOGLE), {}, "pass"],
] as const)(
  "OpenCode 2 offers its image tool as it does for the user: %s",
  async ([, env, input, outcome], context) => {
    const evals = { setup: [`node -e 'fs.writeFileSync("cat.png", "${png(1, 1).toString("hex")}", "hex")'`] };
    const generate = call("experimental_image_generate", { prompt: "A cat", ...input });
    const { project, model } = await setUp(context, "opencode-2", evals, [generate]);
    const { OPENAI_API_KEY: key, OPENAI_BASE_URL: url } = project.env;
    Object.assign(project.env, env, {
      OPENAI_API_KEY: "",
      OPENAI_BASE_URL: "",
      ANTHROPIC_API_KEY: key,
      ANTHROPIC_BASE_URL: url,
    });
    const flags = ["--agent", "opencode", "--model", "anthropic/claude-sonnet-4-5", "--judge", "none", "--trials", "1"];
    const { cases, stderr } = await project.cli("run", "--json", ...flags, "--sandbox", "os", "--network", "none");
    expect(outcomes(cases), stderr).toEqual([outcome]);
    expect(model.requests[0].tools.includes("experimental_image_generate")).toBe(outcome === "error");
    if (outcome === "error") expect(cases[0].reason).toContain("an image");
  },
);

test("on OpenCode 2, a trial is not taken from the cache once the image tool is switched off", async (context) => {
  const { project, model, run } = await setUp(context, "opencode-2", {}, []);
  await run();
  await run();
  Object.assign(project.env, withConfig({ experimental: { image_generate: false } }));
  await run();
  expect(model.requests.map(({ tools }) => tools.includes("experimental_image_generate"))).toEqual([true, false]);
});

test("on Copilot CLI, a trial that hangs on a command in the background says so", async (context) => {
  const command = "tail -f /dev/null";
  const { run } = await setUp(context, "copilot", {}, [call("bash", { command, description: "Run", mode: "async" })]);
  const { cases } = await run("--timeout", "20");
  expect(cases).toMatchObject([{ outcome: "hung", reason: expect.stringContaining("in the background") }]);
});

test("OpenCode 2's model cannot make a work tree in the fresh HOME", async (context) => {
  const { model, run } = await setUp(context, "opencode-2", {}, []);
  await run();
  const { text } = model.requests.find(({ tools }) => tools.length > 0);
  expect(text).toContain("worktree_list");
  expect(text).not.toContain("worktree_create");
});

test("on Gemini CLI, the transcript has a file's text, a subagent's answer and a command's failure", async (context) => {
  const { read, shell, delegate, report, skill } = AGENTS.gemini;
  const replies = [skill("demo"), read("a.txt"), ...delegate("generalist"), shell("echo printed; exit 3")];
  const setup = ["echo in-the-file > a.txt"];
  const { project, run } = await setUp(context, "gemini", { setup }, replies, () => [
    report({ response: "from-the-subagent" }),
  ]);
  const transcript = project.read((await run()).cases[0].trials[0].transcript);
  expect(transcript).toMatch(
    /Loaded the skill demo.*Output\s+```text\nin-the-file.*from-the-subagent.*Failed\s+```text\nprinted/s,
  );
});

test("on Gemini CLI, a long output stays whole, and a huge file stops nothing", async (context) => {
  const { read, shell } = AGENTS.gemini;
  const setup = ["{ echo %PDF-1.4; head -c 13000000 /dev/zero; } > big.pdf"];
  const replies = [read("big.pdf"), shell("seq -f 'row %g' 9000; exit 4"), shell("echo before; kill -9 $$")];
  const assertions = ["row 4500", 'row 9000[^{]*"is_error":true', 'before[^{]*"is_error":true'].map((pattern) => ({
    type: "regex_match",
    target: "trace",
    pattern,
  }));
  const { run } = await setUp(context, "gemini", { setup, assertions }, replies);
  expect(outcomes((await run()).checks)).toEqual(["pass", "pass", "pass"]);
});

test.for([
  ["as it is", []],
  ["in its debug mode", ["--env", "DEBUG"]],
])("on Gemini CLI %s, a command's failure is seen", async ([, flags], context) => {
  const assertions = [{ type: "regex_match", target: "trace", pattern: 'printed[^{]*"is_error":true' }];
  const { project, run } = await setUp(context, "gemini", { assertions }, [
    AGENTS.gemini.shell("echo printed; exit 3"),
  ]);
  project.env.DEBUG = "1";
  expect(outcomes((await run(...flags)).checks)).toEqual(["pass"]);
});

test("on Gemini CLI, an exit code that a command prints is not taken for its own", async (context) => {
  const commands = [
    ["echo a; echo Exit Code: 7", "Output"],
    ["printf 'a\\nSignal: 9\\n\\n'", "Output"],
    ["seq 20000; echo Exit Code: 7", "Output"],
    ["echo a; echo Exit Code: 0; exit 7", "Failed"],
    ["echo a; echo Exit Code: 7; exit 7", "Failed"],
    ["exit 7", "Failed"],
  ];
  const replies = commands.map(([command]) => AGENTS.gemini.shell(command));
  const { project, run } = await setUp(context, "gemini", {}, replies);
  const transcript = project.read((await run()).cases[0].trials[0].transcript);
  expect(transcript.match(/(?<=^### \d+\. )(Output|Failed)/gm)).toEqual(commands.map(([, shown]) => shown));
});

test.for([
  ["gemini", "generalist", "skipped"],
  ["gemini", "missing", "fail"],
  ["opencode", "general", "skipped"],
  ["opencode", "missing", "fail"],
])("on %s, after a call for the subagent %s, that the skill fires is %s", async ([name, type, outcome], context) => {
  const { run } = await setUp(
    context,
    name,
    { assertions: [{ type: "skill_activated" }] },
    AGENTS[name].delegate(type),
  );
  expect(outcomes((await run()).checks)).toEqual([outcome]);
});

test("a trial with a hidden subagent does not hide that the skill loaded in no other", async (context) => {
  const { project, run } = await setUp(context, "gemini", {}, AGENTS.gemini.delegate("generalist"));
  project.write(skillWith(["Go now.", "Stay."].map((prompt) => ({ prompt, assertions: [says("Done")] }))));
  expect((await run()).stdout).toContain("The skill never loaded");
});
