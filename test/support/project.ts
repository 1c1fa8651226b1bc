// A throwaway repository with a HOME, a temp folder and a PATH of its own, and the real CLI to run in it.
import { execFileSync, spawn } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { BUNDLED_CLI, CLI, systemProgram } from "./programs.js";

/** All that is on PATH, so that no agent of this machine can ever be found. */
const PROGRAMS =
  `sh bash env git bwrap cat ls grep sed awk uniq sort wc head tail tr cut echo printf test true false rm mv cp ln
  mkdir mkfifo chmod touch find xargs sleep setsid nohup basename dirname readlink uname id yes seq tee date which`.split(
    /\s+/,
  );

/** A file's text, or a value to write as JSON. Text that starts with `#!` is made executable. */
export type Files = Record<string, string | Buffer | object>;

export function skillFile(name: string, body = "Do the thing.", description = `Use for ${name}.`) {
  return `---\nname: ${name}\ndescription: ${description}\n---\n\n${body}\n`;
}

/** A skill called `demo` with these cases in `evals/evals.json`. */
export function skillWith(cases: object[], name = "demo"): Files {
  return {
    [`skills/${name}/SKILL.md`]: skillFile(name),
    [`skills/${name}/evals/evals.json`]: { skill_name: name, evals: cases },
  };
}

export const says = (value: string) => ({ type: "contains", value });

/**
 * An `exec:` agent as a shell script. `$prompt` is its input and `$n` counts its launches, where
 * the sandbox lets it. `call ID TOOL INPUT` and `result ID OUTPUT [true]` print events.
 */
export function agentScript(body: string) {
  return `#!/usr/bin/env bash
prompt=$(cat)
n=1; while [ -w "$STATE" ] && ! (set -C; : > "$STATE/launch-$n") 2>/dev/null; do n=$((n + 1)); done
call() { printf '{"type":"tool_call","id":"%s","tool":"%s","input":%s}\\n' "$1" "$2" "$3"; }
result() { printf '{"type":"tool_result","id":"%s","output":"%s","is_error":%s}\\n' "$1" "$2" "\${3:-false}"; }
${body}
`;
}

/** An `exec:` judge. `decide` is JavaScript for a function from a criterion and the request to its result. */
export function judgeScript(decide = "() => ({ pass: true })") {
  return `#!/usr/bin/env node
const fs = require("node:fs");
const request = JSON.parse(fs.readFileSync(0, "utf8"));
fs.appendFileSync(process.env.STATE + "/judge.jsonl", JSON.stringify(request) + "\\n");
const decide = ${decide};
const results = (request.criteria ?? []).map((c) => ({ id: c.id, reason: "seen at [#2]", ...decide(c, request) }));
console.log(JSON.stringify({ results }));
`;
}

/** A repeated `--judge` makes a panel, so a test that names its own first cancels the usual one. */
export const ownJudges = (args: string[]) => (args.includes("--judge") ? ["--judge", "none", ...args] : args);

export function createProject(files: Files = {}) {
  const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "st-")));
  onTestFinished(() => fs.rmSync(base, { recursive: true, force: true, maxRetries: 3 }));
  const [root, home, tmp, bin, state] = ["repo", "home", "tmp", "bin", "state"].map((name) => join(base, name));
  for (const folder of [root, home, tmp, bin, state]) fs.mkdirSync(folder);
  fs.symlinkSync(process.execPath, join(bin, "node"));
  for (const name of PROGRAMS) {
    const program = systemProgram(name);
    if (program) fs.symlinkSync(program, join(bin, name));
  }
  const env: Record<string, string | undefined> = { PATH: bin, HOME: home, TMPDIR: tmp, STATE: state, LANG: "C.UTF-8" };

  function start(args: string[], options: { input?: string; cwd?: string } = {}) {
    const [program, ...words] = [...project.launcher, process.execPath, project.program, ...args];
    const child = spawn(program, words, { cwd: options.cwd ?? root, env });
    onTestFinished(() => void child.kill());
    let [stdout, stderr] = ["", ""];
    child.stdout.setEncoding("utf8").on("data", (text) => (stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (stderr += text));
    child.stdin.end(options.input);
    const finished = new Promise<number | null>((resolve) => child.on("close", resolve)).then((code) => {
      const json = stdout.startsWith("{") ? JSON.parse(stdout) : undefined;
      const result = json?.results?.[0];
      return { code, stdout, stderr, json, result, cases: result?.cases, checks: result?.cases[0]?.checks };
    });
    return { child, finished };
  }

  const project = {
    program:
      process.env.SKILLTRIAL_TEST_CLI ??
      (/\/test\/(long\/)?cli\//.test(expect.getState().testPath ?? "") ? BUNDLED_CLI : CLI),
    /** The words before Node's. */
    launcher: [] as string[],
    base,
    root,
    home,
    tmp,
    bin,
    state,
    env,
    start,
    /** Paths start at the repository; `../home/...` reaches the home. */
    write(more: Files) {
      for (const [path, content] of Object.entries(more)) {
        const data =
          typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content, null, 2);
        fs.mkdirSync(dirname(join(root, path)), { recursive: true });
        fs.writeFileSync(join(root, path), data, { mode: String(data).startsWith("#!") ? 0o755 : 0o644 });
      }
    },
    /** Has the CLI find these in a folder of `/etc`, which needs bubblewrap. The machine's own stays as it is. */
    writeEtc(folder: string, more: Files) {
      project.write(Object.fromEntries(Object.entries(more).map(([path, content]) => [`../etc/${path}`, content])));
      const others = fs.readdirSync("/etc").flatMap((name) => (name === folder ? [] : `/etc/${name}`));
      project.launcher = [
        ...[systemProgram("bwrap"), "--dev-bind", "/", "/", "--die-with-parent", "--tmpfs", "/etc"],
        ...others.flatMap((path) => ["--ro-bind-try", path, path]),
        ...["--ro-bind", join(base, "etc"), `/etc/${folder}`],
      ];
    },
    read: (path: string) => fs.readFileSync(join(root, path), "utf8"),
    exists: (path: string) => fs.existsSync(join(root, path)),
    list: (path: string) => (project.exists(path) ? fs.readdirSync(join(root, path)).sort() : []),
    git: (...args: string[]) =>
      execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", ...args], {
        cwd: root,
        env,
        stdio: "pipe",
      })
        .toString()
        .trim(),
    commit() {
      project.git("init", "-q", "-b", "main");
      project.git("add", "-A");
      project.git("commit", "-qm", "change", "--allow-empty");
      return project.git("rev-parse", "--short", "HEAD");
    },
    cli: (...args: string[]) => start(args).finished,
    /** The flags that run `agent.sh`, judged by `judge.cjs` if there is one. Later flags win. */
    flags: () => [
      ...["--agent", "exec:./agent.sh", "--judge", project.exists("judge.cjs") ? "exec:./judge.cjs" : "none"],
      ...["--sandbox", "dir", "--env", "STATE"],
    ],
    /** Every trial is run afresh, since many tests change what no cache key covers. */
    run: (...args: string[]) => project.runCached("--no-cache", ...args),
    runCached: (...args: string[]) => project.cli("run", "--json", ...project.flags(), ...ownJudges(args)),
    /** Like `run`, with one trial a case. */
    runOnce: (...args: string[]) => project.run("--trials", "1", ...args),
    launches: () => project.list("../state").filter((name) => name.startsWith("launch-")).length,
    judged: () =>
      project.exists("../state/judge.jsonl")
        ? project
            .read("../state/judge.jsonl")
            .trim()
            .split("\n")
            .map((line) => JSON.parse(line))
        : [],
    /** The processes that still have one of this project's sandboxes in their environment. */
    survivors: () =>
      (fs.existsSync("/proc") ? fs.readdirSync("/proc") : []).filter((pid) => {
        try {
          return fs.readFileSync(`/proc/${pid}/environ`, "utf8").includes(`SKILLTRIAL_SANDBOX=${base}`);
        } catch {
          return false;
        }
      }),
  };
  project.write(files);
  return project;
}

export type Project = ReturnType<typeof createProject>;

export const outcomes = (items: { outcome: string }[]) => items.map((item) => item.outcome);
