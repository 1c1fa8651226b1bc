import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { useContainers } from "../support/containers.js";
import { CLI, needsBubblewrap } from "../support/programs.js";
import { agentScript, createProject, outcomes, says, skillFile, skillWith } from "../support/project.js";

const containers = useContainers();
const one = (agent: string, fields = {}, files = {}) =>
  createProject({
    ...skillWith([{ id: 1, prompt: "Go", assertions: [says("ok")], ...fields }]),
    "agent.sh": agentScript(agent),
    ...files,
  });
const transcriptOf = (project, { cases }) => project.read(cases[0].trials[0].transcript);

describe.for(["os", "container", "dir"])("--sandbox %s", (mode) => {
  const prepare = (context, project) => {
    if (mode === "os") needsBubblewrap(context);
    if (mode !== "container") return;
    containers.lendTo(context, project);
    project.write({ ".skilltrial/config.yml": `image: ${containers.image}\n` });
  };
  const run = (context, project, ...flags) => {
    prepare(context, project);
    return project.runOnce("--sandbox", mode, ...flags);
  };

  test("leaves no process and no folder, even of a child that escapes its group and holds stdout", async (context) => {
    const project = one("setsid sleep 600 & nohup sleep 600 & mkdir -p locked/in; chmod 500 locked; echo ok", {
      setup: ["setsid sleep 600 >/dev/null 2>&1 &"],
    });
    expect((await run(context, project)).code).toBe(0);
    expect([project.survivors(), project.list("../tmp")]).toEqual([[], []]);
  });

  test("a hung agent is ended though it ignores SIGTERM, and its partial transcript is kept", async (context) => {
    const project = one(`trap '' TERM; call 1 Bash '{"command":"npm start"}'; sleep 600`, { timeout_seconds: 3 });
    const done = await run(context, project);
    expect(done.checks).toMatchObject([
      { outcome: "hung", reason: 'the agent passed its limit of 3 s while running Bash "npm start"' },
    ]);
    expect(transcriptOf(project, done)).toContain("npm start");
    expect([done.code, project.survivors(), project.list("../tmp")]).toEqual([3, [], []]);
  });

  test("only allow-listed variables pass, and git's global config is off", async (context) => {
    const project = one(
      "env; echo ok",
      { setup: ["git config --list"] },
      { "../home/.gitconfig": "[user]\nname = PRIVATE-NAME", ".env": "FROM_FILE=three\nUNASKED=four" },
    );
    Object.assign(project.env, { SECRET_TOKEN: "PRIVATE-TOKEN", WANTED: "two" });
    const transcript = transcriptOf(project, await run(context, project, "--env", "WANTED", "--env", "FROM_FILE"));
    for (const line of ["WANTED=two", "FROM_FILE=three"]) expect(transcript).toContain(line);
    for (const hidden of ["PRIVATE", "UNASKED", project.home, "with"])
      expect(transcript.replace(/^#.*/, "")).not.toContain(hidden);
  });

  test("Ctrl-C keeps finished trials and leaves nothing behind", async (context) => {
    const cases = ["quick", "slow", "never"].map((id) => ({ id, prompt: id, assertions: [says("ok")] }));
    const project = createProject({
      ...skillWith(cases),
      "agent.sh": agentScript('[ "$prompt" = quick ] || { echo WAITING; sleep 600; }; echo ok'),
    });
    prepare(context, project);
    const { child, finished } = project.start([
      "run",
      "--json",
      ...project.flags(),
      "--sandbox",
      mode,
      "--trials",
      "1",
      "-j",
      "1",
    ]);
    const streamed = () =>
      readdirSync(project.root, { recursive: true, encoding: "utf8" }).filter(
        (path) => path.includes("slow") && path.endsWith(".jsonl"),
      );
    await vi.waitFor(() => expect(project.read(streamed()[0])).toContain("WAITING"), { timeout: 60_000 });
    child.kill("SIGINT");
    const { code, json, cases: results } = await finished;
    expect([code, json.interrupted, outcomes(results)]).toEqual([130, true, ["pass", "error", "error"]]);
    expect([project.survivors(), project.list("../tmp"), project.list("docs")]).toEqual([[], [], []]);
  });
});

test("under os, an agent that hunts finds no eval file, repository or home, and cannot write outside", async (context) => {
  needsBubblewrap(context);
  const project = one(
    "",
    { assertions: [says("ok"), { type: "contains", value: "NEEDLE", negate: true }] },
    { "notes.txt": "NEEDLE", "../home/.ssh/id": "NEEDLE" },
  );
  project.commit();
  const { base, root, home } = project;
  const outside = [`${root}/x`, `${home}/x`, `${base}/x`, "../../x"];
  project.write({
    "agent.sh": agentScript(`
      cat ${root}/notes.txt ${root}/skills/demo/evals/evals.json ${home}/.ssh/id /proc/*/cwd/notes.txt /proc/*/root${root}/notes.txt
      find ${base} -name evals.json -o -name notes.txt -o -name id | xargs -r cat; git -C ${root} show HEAD:notes.txt
      for file in ${outside.join(" ")}; do echo x > $file; done
      echo x > ../mine && echo ok`),
  });
  expect(outcomes((await project.runOnce("--sandbox", "os")).checks)).toEqual(["pass", "pass"]);
  expect(["x", "../home/x", "../x", "../tmp/x"].filter(project.exists)).toEqual([]);
  // The same hunt succeeds unconfined, so it is the sandbox that stopped it.
  expect(outcomes((await project.runOnce("--sandbox", "dir")).checks)).toEqual(["pass", "fail"]);
});

test("under os, an agent and a toolchain installed under the home still start", async (context) => {
  needsBubblewrap(context);
  const project = one(
    "",
    {},
    {
      "../home/.npm-global/lib/node_modules/my-agent/cli.js":
        '#!/usr/bin/env node\nconsole.log(require("./word.js") + require("child_process").execSync("helper"))',
      "../home/.npm-global/lib/node_modules/my-agent/word.js": 'module.exports = "o"',
      "../home/.local/bin/helper":
        '#!/bin/sh\ncat "$(dirname "$0")/../share/token" || cat "$(dirname "$0")/../lib/word"',
      "../home/.local/lib/word": "k",
      "../home/.local/share/token": "private",
    },
  );
  symlinkSync("../../.npm-global/lib/node_modules/my-agent/cli.js", join(project.home, ".local/bin/my-agent"));
  project.env.PATH += `:${project.home}/.local/bin/:${project.home}/.local/../.local/bin:${project.home}`;
  const { checks } = await project.cli(
    "run",
    "--json",
    "--agent",
    "exec:my-agent",
    "--judge",
    "none",
    "--sandbox",
    "os",
    "--trials",
    "1",
  );
  expect(checks).toMatchObject([{ outcome: "pass" }]);
});

test("a trial commits under a name of its own, whatever the account's is, unless it sets one", async () => {
  const commit = "git commit -q --allow-empty -m a";
  const project = one(
    `git init -q; ${commit}; git config --global user.name Own; ${commit}; echo ok $(git log --format=%an)`,
    {
      assertions: [says("ok Own Trial")],
    },
  );
  expect((await project.runOnce()).checks).toMatchObject([{ outcome: "pass" }]);
});

test("a wrapper on PATH shows the program that it starts, and no other file that it names", async (context) => {
  needsBubblewrap(context);
  const project = one(
    "",
    { assertions: [says("ok hidden")] },
    {
      "../bin/wrapped": '#!/bin/sh\nexec "$HOME/own/agent" --keys "$HOME/own/keys" "$@"',
      "../home/own/agent": '#!/bin/sh\necho ok $(cat "$2" "$(dirname "$(readlink "$0")")/keys" || echo hidden)',
      "../home/own/keys": "private",
    },
  );
  chmodSync(join(project.home, "own/keys"), 0o755);
  const flags = ["--agent", "exec:wrapped", "--judge", "none", "--sandbox", "os", "--trials", "1"];
  expect((await project.cli("run", "--json", ...flags)).checks).toMatchObject([{ outcome: "pass" }]);
});

test("a trial's HOME names the versions that asdf would choose here, but none that is a path", async () => {
  const project = one(
    "echo ok $(sort ~/.tool-versions)",
    { assertions: [says("ok nodejs 22.1.0 python 3.12.1 system")] },
    {
      ".tool-versions": "nodejs 22.1.0 # pinned\r\ngolang path:./theirs\r\n",
      "../home/.tool-versions": "nodejs 20.0.0\npython 3.12.1 system\ngolang 1.22\n",
      "../home/.asdf/shims/python": "",
    },
  );
  project.env.PATH += `:${project.home}/.asdf/shims`;
  expect((await project.runOnce()).checks).toMatchObject([{ outcome: "pass" }]);
});

test("files that the agent locked are evidence still, with their permissions", (context) => {
  needsBubblewrap(context);
  const project = one("mkdir d e; echo a | tee d/f e/f key > f; chmod 0 d; chmod 600 e key; chmod 200 f", {
    assertions: [
      { type: "file_content", path: "{d/f,e/f,f}", contains: "a" },
      { type: "file_written", path_glob: "*/f", min_count: 2 },
      { type: "command", run: "ls -l key", stdout_contains: "-rw-------" },
    ],
  });
  // Permissions do not bind root, so it runs as another user.
  const asUser = ["--dev-bind", "/", "/", "--unshare-user", "--uid", "1000", process.execPath, CLI];
  const { stdout } = spawnSync("bwrap", [...asUser, "run", "--json", "--trials", "1", ...project.flags()], {
    cwd: project.root,
    env: project.env,
  });
  expect(outcomes(JSON.parse(String(stdout)).results[0].cases[0].checks)).toEqual(["pass", "pass", "pass"]);
});

test("without bubblewrap, auto says so and os is refused", async () => {
  const project = one("echo ok");
  rmSync(join(project.bin, "bwrap"), { force: true });
  expect(await project.runOnce("--sandbox", "auto")).toMatchObject({
    code: 0,
    json: { sandbox: "dir" },
    stderr: expect.stringContaining("not confined"),
  });
  expect(await project.runOnce("--sandbox", "os")).toMatchObject({
    code: 4,
    stderr: expect.stringContaining("apt-get install bubblewrap"),
  });
});

describe("what a trial holds", () => {
  const LIST = 'echo "prompt: $prompt"; find . -path ./.git -prune -o -type f -print | sort; git log 2>&1; echo ok';
  const filesIn = (transcript) => [...transcript.matchAll(/^\.\/(.*)$/gm)].map((match) => match[1]);

  test.for([true, false])(
    "a copy of the repository omits secrets, answers and the target (in git: %s)",
    async (isInGit) => {
      const project = createProject({
        "skills/demo/SKILL.md": skillFile("demo"),
        "skills/demo/references/rule.md": "rule",
        "skills/demo/debug.log": "ignored",
        "skills/demo/.gitignore": "*.log",
        "skills/demo/evals/cases.json": [{ id: "a", prompt: "Go", checks: [says("ok")] }],
        ".claude/skills/demo/SKILL.md": skillFile("demo"),
        ...skillWith([], "other"),
        "docs/evals/2025-01-01-0000-demo.md": "old",
        "src/app.js": "app",
        "build/out.js": "ignored",
        ".gitignore": "build/",
        ".env": "KEY=1",
        "agent.sh": agentScript(LIST),
      });
      symlinkSync("../skills/demo/evals/cases.json", join(project.root, "src/answers.json"));
      if (isInGit) project.commit();
      project.write({ "src/uncommitted.js": "new" });
      const transcript = transcriptOf(project, await project.runOnce("demo"));
      expect(filesIn(transcript)).toEqual([
        ...[".agents/skills/demo/.gitignore", ".agents/skills/demo/SKILL.md", ".agents/skills/demo/references/rule.md"],
        ...[".gitignore", "agent.sh", "skills/other/SKILL.md", "src/app.js", "src/uncommitted.js"],
      ]);
      expect(transcript).toMatch(/prompt: \/demo Go[\s\S]*does not have any commits/);
    },
  );

  test("files are found from each base, and a skill in an ignored folder is installed whole", async () => {
    const project = createProject({
      ".gitignore": ".claude/",
      ".claude/skills/demo/SKILL.md": skillFile("demo"),
      ".claude/skills/demo/evals/files/a.csv": "a",
      ".claude/skills/demo/evals/near/b.csv": "b",
      "shared/c.csv": "c",
      ".claude/skills/demo/evals/evals.json": {
        evals: [
          {
            prompt: "Tidy a.csv",
            files: ["evals/files/a.csv", "near"],
            fixtures: { files: [{ path: "/in/c.csv", from: "shared/c.csv" }] },
            assertions: [says("ok")],
          },
        ],
      },
      "agent.sh": agentScript(LIST),
    });
    project.commit();
    const transcript = transcriptOf(project, await project.runOnce());
    expect(filesIn(transcript)).toEqual([
      ".agents/skills/demo/SKILL.md",
      "a.csv",
      "evals/files/a.csv",
      "in/c.csv",
      "near/b.csv",
    ]);
    expect(transcript).toContain("prompt: Tidy a.csv");
  });

  test("cases, fixtures and the skill are frozen when the run starts", async () => {
    const project = one(
      "",
      { files: ["data.txt"], assertions: [says("thing.\nas it was")] },
      { "data.txt": "as it was" },
    );
    const edited = ["data.txt", "skills/demo/SKILL.md", "skills/demo/evals/evals.json"].map((path) =>
      join(project.root, path),
    );
    project.write({
      "agent.sh": agentScript(
        `cat .agents/skills/demo/SKILL.md data.txt; echo edited | tee ${edited.join(" ")} >/dev/null`,
      ),
    });
    expect(outcomes((await project.run("-j", "1")).cases[0].trials)).toEqual(["pass", "pass"]);
  });

  test("a link that set-up leaves cannot send the install outside", async () => {
    const project = one("echo ok", { setup: ['ln -s "$STATE" .agents'] });
    expect((await project.runOnce()).code).toBe(0);
    expect(project.list("../state")).toEqual(["launch-1"]);
  });
});

test("the transcript shows each command with its output, then the final state", async () => {
  const project = one(`call 1 Bash '{"command":"make"}'; result 1 built; echo data > out.txt; echo ok`, {
    setup: ["echo prepared"],
  });
  expect(transcriptOf(project, await project.runOnce())).toMatch(
    /\$ echo prepared\nprepared[\s\S]*User[\s\S]*```sh\nmake\n```[\s\S]*built[\s\S]*## Final state[\s\S]*`out.txt` created[\s\S]*data/,
  );
});

test("keep_sandbox_on_fail keeps only a failed trial's folder, under sandbox.dir, and prints its path", async () => {
  const cases = ["ok", "no"].map((id) => ({ id, prompt: id, keep_sandbox_on_fail: true, assertions: [says("ok")] }));
  const project = createProject({
    ...skillWith(cases),
    ".skilltrial/config.yml": "sandbox:\n  dir: .evals-sandbox\n",
    "agent.sh": agentScript('echo "$prompt" | tee said.txt'),
  });
  const { cases: results, stderr } = await project.runOnce();
  const kept = results[1].trials[0].sandbox;
  expect(stderr).toContain(kept);
  expect(readFileSync(join(kept, "said.txt"), "utf8")).toBe("no\n");
  expect(project.list(".evals-sandbox")).toEqual([".gitignore", kept.split("/").at(-2)]);

  rmSync(join(project.root, ".evals-sandbox"), { recursive: true });
  await project.runOnce("--case", "ok");
  expect(existsSync(join(project.root, ".evals-sandbox"))).toBe(false);
});

// Each goes on until the test's folders are removed. It reports through a pipe that it has left the group.
test.for([
  ["is between two programs", 'exec sh -c "$0" "$0"'],
  ["has just moved to a new process", 'sh -c "$0" "$0" &'],
])("an escaped process is ended even when it %s", async ([, step]) => {
  const loop = `echo; exec >/dev/null; [ -d "$STATE" ] || exit; echo >> "$STATE/steps"; ${step}`;
  const project = createProject({
    ...skillWith(Array.from({ length: 30 }, (_, id) => ({ id, prompt: "Go", assertions: [says("ok")] }))),
    "agent.sh": agentScript(`loop='${loop}'; read < <(setsid sh -c "$loop" "$loop" 2>/dev/null); echo ok`),
  });
  expect((await project.runOnce("-j", "1")).code).toBe(0);
  const steps = project.read("../state/steps");
  await project.cli("list");
  expect([project.read("../state/steps").length - steps.length, project.survivors()]).toEqual([0, []]);
});
