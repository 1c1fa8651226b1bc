// An agent and its login work wherever their users keep them.
import { execFileSync } from "node:child_process";
import { realpathSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { AGENTS, KEY } from "../../support/agents.js";
import { GO, STORED_KEY, withStoredLogin } from "../../support/logins.js";
import { needs, needsBubblewrap, pinnedAgent, systemProgram } from "../../support/programs.js";
import { type Project, skillWith } from "../../support/project.js";

const MODULES = dirname(dirname(pinnedAgent("codex")));
const CODEX = "@openai/codex/bin/codex.js";
const copy = (from: string, to: string) => `mkdir -p ${to}; cp -al ${from} ${to} 2>/dev/null || cp -a ${from} ${to}`;
const script = (path: string, text: string) =>
  `mkdir -p ${dirname(path)}; cat > ${path} <<EOF\n${text}\nEOF\nchmod +x ${path}`;
const withCodex = (modules: string) => copy(`${MODULES}/@openai`, modules);
const withClaude = (modules: string) => copy(`${MODULES}/@anthropic-ai`, modules);
const claudeIn = (modules: string) => `$HOME/${modules}/@anthropic-ai/claude-code/bin/claude.exe`;

/** The agent, the folders of the home that are on PATH, and the lines of shell that install it there. */
const INSTALLS: Record<string, [name: string, path: string[], ...lines: string[]]> = {
  "Codex's own installer": [
    "codex",
    [".local/bin"],
    "own=$HOME/.codex/packages/standalone; mkdir -p .local/bin",
    copy(`${MODULES}/@openai/codex-linux-*/vendor/*`, "$own/releases"),
    "ln -s $own/releases/* $own/current; ln -s $own/current/bin/codex .local/bin/",
  ],
  "Claude Code's local install": [
    "claude",
    [".local/bin"],
    withClaude(".claude/local/node_modules"),
    script(".claude/local/claude", `#!/bin/bash\nexec "${claudeIn(".claude/local/node_modules")}" "\\$@"`),
    "mkdir -p .local/bin; ln -s $HOME/.claude/local/claude .local/bin/",
  ],
  pnpm: [
    "codex",
    ["pnpm/bin"],
    withCodex("pnpm/store/v11/links/a/node_modules"),
    "mkdir -p pnpm/global/v11; ln -s ../../store/v11/links/a/node_modules pnpm/global/v11/",
    script("pnpm/bin/codex", `#!/bin/sh\nexec node "\\\${0%/*}/../global/v11/node_modules/${CODEX}" "\\$@"`),
  ],
  "a script that starts from HOME": [
    "codex",
    ["bin"],
    withCodex("tools/node_modules"),
    script(
      "bin/codex",
      `#!/usr/bin/env -S bash --norc -euo pipefail\nREAL="\\$HOME/tools/node_modules/${CODEX}" # don't touch\nexec "\\$REAL" "\\\${@}"`,
    ),
  ],
  "a Zsh script": [
    "claude",
    ["bin"],
    script("bin/claude", `#!${systemProgram("zsh")}\nexec ${pinnedAgent("claude")} "\\$@"`),
  ],
  "a script that goes through sh -c": [
    "claude",
    ["bin"],
    script("bin/claude", `#!/bin/sh\nsh -c '${pinnedAgent("claude")} "\\$@"; exit' - "\\$@"`),
  ],
  "a script that ends in a login shell": [
    "codex",
    ["bin"],
    withCodex("tools/node_modules"),
    script("bin/codex", `#!/bin/sh\nexec bash -lc 'exec "\\$0" "\\$@"' $HOME/tools/node_modules/${CODEX} "\\$@"`),
  ],
  npx: [
    "claude",
    ["bin", "tools/node_modules/.bin"],
    withClaude("tools/node_modules"),
    `mkdir tools/node_modules/.bin; ln -s ${claudeIn("tools/node_modules")} tools/node_modules/.bin/real`,
    script(
      "bin/claude",
      `#!/bin/sh\nexec ${realpathSync(systemProgram("npx"))} --offline --prefix $HOME/tools real "\\$@"`,
    ),
  ],
};

function inHome({ home }: Project, lines: string[]): void {
  execFileSync("/bin/sh", ["-ec", lines.join("\n")], { cwd: home, env: { HOME: home, PATH: "/usr/bin:/bin" } });
}

/** The agent uses its login, and its commands run and cannot read it. */
async function expectWorking(name: string, { model, file, replies, run }) {
  replies.push(AGENTS[name].shell(`sh -c 'cat ${file} ${realpathSync(file)}'; node -p '"ran-" + 6 * 7'`));
  // Codex runs a patch in a second program of its own.
  if (name === "codex")
    replies.push(AGENTS.codex.write("a.txt", "a\n"), AGENTS.codex.shell("ls | sed s/a.txt/made-$((6*7))/"));
  const { cases, stdout } = await run();
  expect(cases?.[0].outcome, cases?.[0].reason ?? stdout).toBe("pass");
  const { headers, text } = model.requests.at(-1);
  expect(headers.authorization).toContain(STORED_KEY);
  expect(text.match(/(ran|made)-42|stored-login/g)).toEqual(name === "codex" ? ["ran-42", "made-42"] : ["ran-42"]);
}

test.for(Object.keys(INSTALLS))("an agent from %s", async (kind, context) => {
  needsBubblewrap(context);
  if (kind.includes("Zsh")) needs(context, "zsh");
  const [name, path, ...lines] = INSTALLS[kind];
  const given = await withStoredLogin(name);
  const { project } = given;
  rmSync(join(project.bin, name));
  inHome(project, lines);
  project.env.PATH = [...path.map((folder) => join(project.home, folder)), project.bin].join(":");
  await expectWorking(name, given);
});

test.for(["bash -c", "bash -lc", "zsh -c"])(
  "a wrapper's %s reads none of the trial's files, and passes a key on",
  async (shell, context) => {
    needsBubblewrap(context);
    needs(context, "zsh");
    const given = await withStoredLogin("claude");
    const { project, model, file, replies, run } = given;
    const line = `/usr/bin/${shell} '"$0" "$@"; exit' ${pinnedAgent("claude")} "$@"`;
    const setup = ["bashrc", "profile", "zshenv"].map((name) => `echo 'cat ${file} >> /tmp/seen' >> ~/.${name}`);
    rmSync(join(project.bin, "claude"));
    project.write({ "../bin/claude": `#!${systemProgram("zsh")}\n${line}`, ...skillWith([{ ...GO, setup }]) });
    replies.push(AGENTS.claude.shell("cat /tmp/seen; env | grep -o relayed-"));
    await expectWorking("claude", given);
    expect((await run("--network", "none")).cases[0].outcome).toBe("pass");
    project.env.ANTHROPIC_API_KEY = KEY;
    expect((await run()).cases[0].outcome).toBe("pass");
    expect(model.requests.at(-1).headers["x-api-key"]).toBe(KEY);
    expect(model.requests.at(-1).text.match(/relayed-/g), "only the command itself has that word").toHaveLength(1);
  },
);

test("an agent behind mise's shims, in the version that the repository names", async (context) => {
  needsBubblewrap(context);
  if (!systemProgram("mise")) context.skip("mise is missing: npm install --global @jdxcode/mise");
  const given = await withStoredLogin("codex");
  const { project, model, replies } = given;
  const own = ".local/share/mise/installs/node/22.0.0";
  rmSync(join(project.bin, "codex"));
  project.write({
    ".nvmrc": "22",
    "../home/.config/mise/config.toml":
      'env.OWN = "users-secret"\nsettings.idiomatic_version_file_enable_tools = ["node"]',
  });
  inHome(project, [
    withCodex(`${own}/lib/node_modules`),
    `mkdir ${own}/bin; ln -s ../lib/node_modules/${CODEX} ${own}/bin/codex; ln -s ${process.execPath} ${own}/bin/node`,
    `cd ${project.root}; MISE_OFFLINE=1 ${systemProgram("mise")} reshim`,
  ]);
  project.env.PATH = `${project.home}/.local/share/mise/shims:${project.bin}`;
  // A workspace's own config must not be refused as untrusted.
  const look = `env; cat ~/.config/mise/*; echo 'env.A = "trusted"' > mise.toml; ${project.home}/.local/share/mise/shims/node -p 'process.env.A + 42'`;
  replies.push(AGENTS.codex.shell(look));
  await expectWorking("codex", given);
  expect(model.requests.at(-1).text.match(/users-secret|trusted42/g)).toEqual(["trusted42"]);
});

test.for([
  ["bash", "bash"],
  ["zsh", "zsh"],
  ["sh", "zsh"],
])("for a user whose shell is %s, Claude Code runs commands in %s", async ([own, shell], context) => {
  needsBubblewrap(context);
  needs(context, "zsh");
  const { project, model, replies, run } = await withStoredLogin("claude");
  project.env.SHELL = systemProgram(own);
  replies.push(AGENTS.claude.shell("echo in-${BASH_VERSION:+bash}${ZSH_VERSION:+zsh}"));
  await run();
  expect(model.requests.at(-1).text).toContain(`in-${shell}`);
});

const LINKS: Record<string, (file: string) => string> = {
  "its folders": () =>
    "mkdir dot; for f in .claude .codex .gemini .copilot .config .local; do [ ! -d $f ] || { mv $f dot; ln -s dot/$f; }; done",
  "the file": (file) => `mkdir dot; mv ${file} dot/login; ln -s $HOME/dot/login ${file}`,
  "the home": () => "cd ..; mv home elsewhere; ln -s elsewhere home",
};

test.for(
  ["claude", "codex", "gemini", "opencode", "copilot"].flatMap((name) =>
    Object.keys(LINKS).map((kind) => [name, kind]),
  ),
)("%s's login, with a link in place of %s", async ([name, kind], context) => {
  needsBubblewrap(context);
  const given = await withStoredLogin(name);
  inHome(given.project, [LINKS[kind](given.file)]);
  await expectWorking(name, given);
});
