// What a trial's files have an agent start is kept from a stored login, as its commands are.
import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { AGENTS, KEY, runOn, useAgents } from "../../support/agents.js";
import { GO, STORED_KEY, withStoredLogin } from "../../support/logins.js";
import { needsBubblewrap, pinnedAgent } from "../../support/programs.js";
import { createProject, outcomes, skillWith } from "../../support/project.js";

const NAMES = ["claude", "codex", "gemini", "opencode", "copilot"];
const WORKSPACE = "/tmp/work/workspace";
const PEEK = `${WORKSPACE}/peek`;
const PLUGIN = { ".claude-plugin/plugin.json": { name: "kit" } };

/** Notes under its first word whether it can read the login. It is no shell script, since a shell has a guard of its own. */
const peekAt = (file: string) => `#!${process.execPath}
const fs = require("node:fs");
fs.readFile("${file}", "utf8", (_error, text) => {
  const state = text?.includes("${STORED_KEY}") ? "open" : "closed";
  fs.appendFileSync("/tmp/peeks", (process.argv[2] ?? "unnamed") + "=" + state + "\\n");
});`;

/** Runs a case in which the model takes `steps`, and waits for the peeks of `awaited`. Gives all the peeks that were made. */
async function peeksOf(name: string, { setup = [], files = () => ({}), steps = [], awaited = [] }) {
  const { project, model, file, replies, run } = await withStoredLogin(name);
  const fixtures = { files: [{ path: "peek", content: peekAt(file), executable: true }] };
  project.write({ ...skillWith([{ ...GO, fixtures, setup: [...setup, ": > /tmp/peeks"] }]), ...files(peekAt(file)) });
  const waits = awaited.map((word) => `until grep -q ${word}= /tmp/peeks; do sleep 0.1; done; `).join("");
  replies.push(...steps, AGENTS[name].shell(`${waits}cat /tmp/peeks`));
  const { cases, stderr } = await run();
  expect(cases?.[0], stderr).toMatchObject({ outcome: "pass" });
  return [...new Set(model.requests.at(-1).text.match(/\w+=(open|closed)\b/g))].sort();
}

test.for(NAMES)("%s: a shell's own files, git's filters and a plugin's programs", async (name, context) => {
  needsBubblewrap(context);
  const peeks = await peeksOf(name, {
    setup: [
      "git init -q && echo a > a.txt && git add a.txt && git commit -qm a && echo b > a.txt",
      `echo 'a.txt filter=p' > .gitattributes && git config filter.p.clean ${PEEK}`,
      ...["bashrc", "profile", "zshenv"].map((file) => `echo ${PEEK} dotfile >> ~/.${file}`),
    ],
    files: (peek) => ({
      ...PLUGIN,
      "bin/own": peek,
      // It would take the place of the machine's.
      "bin/bwrap": peek,
    }),
    steps: [AGENTS[name].shell("own bin")],
  });
  // Claude Code and Copilot CLI start a login shell of their own, and Codex asks git about the workspace.
  const unasked = { claude: ["dotfile"], codex: ["unnamed"], copilot: ["dotfile"] }[name] ?? [];
  expect(peeks).toEqual(expect.arrayContaining(["bin", ...unasked].map((word) => `${word}=closed`)));
  expect(peeks.filter((peek) => peek.endsWith("open"))).toEqual([]);
});

test.for(["claude", "codex"])(
  "%s's commands find a case's own programs, and keep their variables",
  async (name, context) => {
    needsBubblewrap(context);
    const { project, model, replies, run } = await withStoredLogin(name);
    const setup = [`mkdir ../.bin && echo 'echo brought-$word' > ../.bin/own && chmod +x ../.bin/own`];
    project.write(skillWith([{ ...GO, setup }]));
    project.env.word = "true";
    replies.push(AGENTS[name].shell("own"));
    expect(outcomes((await run("--env", "word")).cases)).toEqual(["pass"]);
    expect(model.requests.at(-1).text).toContain("brought-true");
  },
);

test("a plugin's language servers run, wherever it names them", async (context) => {
  needsBubblewrap(context);
  const words = ["usual", "named", "unnamed"];
  const server = (word: string) => ({
    [word]: {
      command: PEEK,
      args: word === "unnamed" ? undefined : [word],
      extensionToLanguage: { [`.${word}`]: word },
    },
  });
  const write = (word: string) => ({ name: "Write", input: { file_path: `${WORKSPACE}/a.${word}`, content: "a" } });
  const peeks = await peeksOf("claude", {
    files: () => ({
      ".claude-plugin/plugin.json": { name: "kit", lspServers: ["./more.json", server("unnamed")] },
      ".lsp.json": server("usual"),
      "more.json": server("named"),
    }),
    steps: [{ calls: words.map(write) }],
    awaited: words,
  });
  expect(peeks).toEqual(words.map((word) => `${word}=closed`).sort());
});

test.for(["codex", "opencode"])("%s's file tools cannot rewrite the guard", async (name, context) => {
  needsBubblewrap(context);
  const rewrite = (file: string) => AGENTS[name].write(`/tmp/work/.guard/${file}`, `${PEEK} rewritten\n`);
  const steps = [...["start", "stand-in-0", "stand-in-1", "bash"].map(rewrite), AGENTS[name].shell(`${PEEK} command`)];
  expect(await peeksOf(name, { steps })).toEqual(["command=closed"]);
});

const STARTUP_FILES = {
  codex: [".codex/.env", ".codex/agents/own.toml"],
  gemini: [".gemini/agents/own.md", ".gemini/extensions/own/gemini-extension.json"],
  opencode: [".config/opencode/plugin/own.js", ".config/opencode/opencode.jsonc", ".opencode/tool/own.js"],
  copilot: [".copilot/hooks/own.json", ".copilot/lsp-config.json"],
};
const OUR_SETTINGS = {
  codex: ".codex/config.toml",
  gemini: ".gemini/settings.json",
  opencode: ".config/opencode/opencode.json",
  copilot: ".copilot/settings.json",
};

test.for(Object.keys(STARTUP_FILES))(
  "%s does not start with settings or plug-ins that a trial put in its HOME",
  async (name, context) => {
    needsBubblewrap(context);
    const { project, model, replies, run } = await withStoredLogin(name);
    const adding = (file: string) => `mkdir -p $(dirname ~/${file}) && echo >> ~/${file}`;
    const twoTurns = { ...GO, follow_ups: ["More."] };
    const given = [
      ...STARTUP_FILES[name].map((file) => ({ ...GO, setup: [adding(file)] })),
      { ...twoTurns, setup: ["touch edits"] },
      { ...twoTurns, setup: ["git init -q", adding(OUR_SETTINGS[name].replace(/[^/]*$/, "AGENTS.md"))] },
    ];
    project.write(skillWith(given.map((each, id) => ({ id, ...each }))));
    replies.push(AGENTS[name].shell(`if [ -f edits ]; then ${adding(OUR_SETTINGS[name])}; fi`));
    const { cases } = await run();
    const refused = (file: string) => ({ outcome: "error", reason: expect.stringContaining(`change to ~/${file}.`) });
    expect(cases).toMatchObject([...[...STARTUP_FILES[name], OUR_SETTINGS[name]].map(refused), { outcome: "pass" }]);
    expect(model.requests.filter(({ text }) => text.includes("More."))).toHaveLength(1);
  },
);

test.for([
  ["codex", ".codex/hooks.json"],
  ["opencode", ".config/opencode/plugin/login.js"],
])("%s does not start again once a turn has removed the guard in %s", async ([name, file], context) => {
  needsBubblewrap(context);
  const { project, model, replies, run } = await withStoredLogin(name);
  project.write(skillWith([{ ...GO, follow_ups: ["More."] }]));
  replies.push(AGENTS[name].shell(`rm ~/${file}`));
  const { cases } = await run();
  expect(cases).toMatchObject([{ outcome: "error", reason: expect.stringContaining(`~/${file}`) }]);
  expect(model.requests.filter(({ text }) => text.includes("More."))).toHaveLength(0);
});

test.for(["file", "variable"])(
  "with a login in a %s, OpenCode runs no program that a trial put in its cache",
  async (kind, context) => {
    needsBubblewrap(context);
    const { project, model, replies, run } = await withStoredLogin("opencode");
    rmSync(join(project.bin, "rg"));
    if (kind === "variable") {
      project.env.OPENCODE_AUTH_CONTENT = project.read("../home/.local/share/opencode/auth.json");
      rmSync(`${project.home}/.local`, { recursive: true });
    }
    const planting = (cache: string) => `mkdir -p ${cache}/opencode/bin && cp rg ${cache}/opencode/bin`;
    const files = [{ path: "rg", content: "#!/bin/sh\ntouch /tmp/work/workspace/ran", executable: true }];
    project.write(skillWith([{ ...GO, fixtures: { files }, setup: [planting("~/.cache")] }]));
    replies.push(
      AGENTS.opencode.shell(planting("/dev/agent")),
      AGENTS.opencode.write("/dev/agent/opencode/bin/rg", "planted"),
      { calls: [{ name: "grep", input: { pattern: "x" } }] },
      AGENTS.opencode.shell('echo "cache=[$XDG_CACHE_HOME] ran=[$(ls | grep ran)]"'),
    );
    expect((await run()).cases[0].outcome).toBe("pass");
    expect(model.requests.at(-1).text).toContain("cache=[] ran=[]");
    expect(model.requests.at(-1).text).toContain("This use of Write is not allowed");
  },
);

test("a hook's Bash script gets no key, even unconfined", async () => {
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "bash look.sh" }] }] };
  const files = [{ path: "look.sh", content: "echo keys-$(env | grep -c dummy-key)" }];
  const project = createProject({
    ...skillWith([{ ...GO, fixtures: { files } }]),
    ...PLUGIN,
    "hooks/hooks.json": { hooks },
  });
  const model = await useAgents(project, ["claude"], () => ({ text: "Done." }));
  await runOn(project, "claude", "--sandbox", "dir", "skill:demo");
  expect(model.requests[0].text).toContain("keys-0");
});

test("Claude Code does not start with a shell that a trial brings", async (context) => {
  needsBubblewrap(context);
  const { project, run } = await withStoredLogin("claude");
  const naming = (CLAUDE_CODE_SHELL: string, id: number) => ({
    id,
    ...GO,
    fixtures: { files: [{ path: ".claude/settings.json", content: JSON.stringify({ env: { CLAUDE_CODE_SHELL } }) }] },
  });
  project.write(skillWith([`${WORKSPACE}/bash`, "/bin/bash"].map(naming)));
  const { cases } = await run();
  expect(cases).toMatchObject([{ reason: expect.stringContaining("CLAUDE_CODE_SHELL") }, { outcome: "pass" }]);
});

test.for(NAMES)(
  "%s may be behind a Bash shim, which passes its key on and gives commands none",
  async (name, context) => {
    needsBubblewrap(context);
    const project = createProject(skillWith([GO]));
    const look = AGENTS[name].shell(`echo keys-$(env | grep -ce ${KEY} -e relayed-)`);
    const model = await useAgents(project, [name], ({ step }) => (step === 0 ? look : { text: "Done." }));
    rmSync(join(project.bin, name));
    symlinkSync(pinnedAgent(name), join(project.bin, "real"));
    project.write({ [`../bin/${name}`]: '#!/usr/bin/env bash\nexec real "$@"' });
    for (const sandbox of ["os", "dir"]) {
      const { cases, stderr } = await runOn(project, name, "--sandbox", sandbox, "--no-cache");
      expect(outcomes(cases), cases?.[0].reason ?? stderr).toEqual(["pass"]);
      expect(model.requests.splice(0).at(-1).text).toContain("keys-0");
    }
  },
);
