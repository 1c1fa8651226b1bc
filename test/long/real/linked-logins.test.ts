// An agent loads its instructions and skills unasked, and follows a link that has such a name.
import { expect, test } from "vitest";
import { AGENTS } from "../../support/agents.js";
import { GO, STORED_KEY, withStoredLogin } from "../../support/logins.js";
import { needsBubblewrap } from "../../support/programs.js";
import { skillWith } from "../../support/project.js";

const WORKSPACE = "/tmp/work/workspace";

test("an agent is not started where its instructions are a link to its login, also in a later turn", async (context) => {
  needsBubblewrap(context);
  const { project, model, replies, run } = await withStoredLogin("codex");
  const link = "ln -s ~/.codex/auth.json AGENTS.md";
  replies.push(AGENTS.codex.shell(link));
  project.write(
    skillWith([
      { id: 1, ...GO, setup: [link] },
      { id: 2, ...GO, follow_ups: ["More."] },
    ]),
  );
  const { cases } = await run();
  expect(cases).toMatchObject(
    Array(2).fill({ outcome: "error", reason: expect.stringContaining("AGENTS.md is a link") }),
  );
  expect(new Set(model.requests.map(({ text }) => text.includes(STORED_KEY)))).toEqual(new Set([false]));
});

test.for([
  ["gemini", "sub"],
  ["gemini", "node_modules/sub"],
  ["opencode", "."],
  ["opencode", "node_modules/sub"],
  ["copilot", "sub"],
  ["codex", "../.home/.codex"],
])("%s does not load instructions in %s that a command has linked to its login", async ([name, folder], context) => {
  needsBubblewrap(context);
  const { model, file, replies, run } = await withStoredLogin(name);
  const { shell, read } = AGENTS[name];
  const links = `ln -s ${file} AGENTS.md; ln -s ${file} GEMINI.md`;
  replies.push(shell(`mkdir -p ${folder}; cd ${folder}; echo a > a; ${links}`), read(`${WORKSPACE}/${folder}/a`));
  const { cases } = await run();
  expect(model.requests.filter(({ text }) => text.includes(STORED_KEY))).toHaveLength(0);
  expect(cases).toMatchObject([{ outcome: "error", reason: expect.stringContaining("AGENTS.md is a link") }]);
});

test.for([
  ["ln -P ~/.codex/auth.json AGENTS.md", { outcome: "error", reason: expect.stringContaining("AGENTS.md is a link") }],
  ["ln -s /dev/stdout a.log && ln -s /proc/1/fd/1 b.log && ln -s /proc/self/mounts mtab", { outcome: "pass" }],
  ["cp -r ~/.codex ~/.codex.bak", { outcome: "pass" }],
])("the search for links is not misled by %s", async ([command, result], context) => {
  needsBubblewrap(context);
  const { project, replies, run } = await withStoredLogin("codex");
  project.write(skillWith([{ ...GO, assertions: [{ type: "file_exists", path: "linked" }] }]));
  replies.push(AGENTS.codex.shell(`${command} && touch linked`));
  expect((await run()).cases).toMatchObject([result]);
});

test("a trial is not graded where our hook has met a link that is gone by the end of the turn", async (context) => {
  needsBubblewrap(context);
  const { replies, run } = await withStoredLogin("codex");
  replies.push(AGENTS.codex.shell("mkdir a; ln -s ~/.codex/auth.json a/b"), AGENTS.codex.shell("rm -r a"));
  expect((await run()).cases).toMatchObject([{ outcome: "error", reason: expect.stringContaining("a/b is a link") }]);
});

test.for(["set-up", "a command"])(
  "Claude Code does not load a skill that %s has linked to its login",
  async (who, context) => {
    needsBubblewrap(context);
    const { project, model, file, replies, run } = await withStoredLogin("claude");
    const link = `mkdir -p .claude/skills/own; ln -s ${file} .claude/skills/own/SKILL.md`;
    if (who === "set-up") project.write(skillWith([{ ...GO, setup: [link] }]));
    else replies.push(AGENTS.claude.shell(`${link}; until [ ! -L .claude/skills/own/SKILL.md ]; do sleep 0.1; done`));
    replies.push({ calls: [{ name: "Skill", input: { skill: "own" } }] });
    const { cases } = await run();
    expect(model.requests.filter(({ text }) => text.includes(STORED_KEY))).toHaveLength(0);
    expect(cases).toMatchObject([{ outcome: "error", reason: expect.stringContaining("SKILL.md is a link") }]);
  },
);
