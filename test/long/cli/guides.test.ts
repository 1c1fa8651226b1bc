// The manual's commands and the Action's scripts, run as they are written. The config names a scripted agent.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { CHECKOUT, CLI, needs, systemProgram } from "../../support/programs.js";
import { agentScript, createProject, judgeScript, type Project, says, skillFile } from "../../support/project.js";
import { runInTerminal } from "../../support/terminal.js";

const read = (path: string) => readFileSync(join(CHECKOUT, path), "utf8");
const blocks = (page: string, language: string) =>
  [...read(page).matchAll(new RegExp(`\`\`\`${language}\\n(.*?)\`\`\``, "gs"))].map(([, text]) => text);
const ACTION = parse(read("action.yml"));

async function readersProject() {
  const project = createProject({
    "skills/tidy-csv/SKILL.md": skillFile(
      "tidy-csv",
      "Trim the cells.",
      "Tidies CSV files. Use when asked to clean up a CSV.",
    ),
    "skills/tidy-csv/evals/evals.json": {
      evals: [
        { id: "trims-cells", prompt: "Clean up data.csv", assertions: [says("Trim"), "Says how many rows are left"] },
      ],
    },
    "skills/tidy-csv/evals/triggers.json": [{ query: "Clean up my CSV", should_trigger: true }],
    "agent.sh": agentScript(`echo '{"type":"usage","cost_usd":0.01}'
cat .agents/skills/*/SKILL.md && echo '{"type":"skill","name":"tidy-csv"}' || echo none`),
    "judge.cjs": judgeScript(),
    ".skilltrial/config.yml": "agent: exec:./agent.sh\njudge: exec:./judge.cjs\nenv: [STATE]\nsandbox: { mode: dir }\n",
    "../bin/skilltrial": `#!/bin/sh\nexec node "${CLI}" "$@"\n`,
  });
  project.commit();
  // The answer to the first run's question.
  await project.cli("run", "--yes");
  project.commit();
  return project;
}

function shell(project: Project, script: string, env = {}) {
  const { status, stdout, stderr } = spawnSync(systemProgram("bash"), ["-eo", "pipefail", "-c", script], {
    cwd: project.root,
    env: { ...project.env, ...env },
    encoding: "utf8",
  });
  return { status, output: stdout + stderr };
}

/** `create` asks before it writes, so it gets a terminal. */
async function type(project: Project, line: string) {
  if (!line.startsWith("skilltrial create")) return shell(project, line);
  const { code, screen } = await runInTerminal(project, line.replace(/ *#.*/, "").split(" ").slice(1), [["Yes", "\r"]]);
  return { status: code, output: screen };
}

test.for([
  "README.md",

  "docs/guides/reports.md",
  "docs/guides/troubleshooting.md",
  "docs/guides/mutate.md",
  "docs/guides/keep-suites-current.md",
])("the commands of %s work", { timeout: 240_000 }, async (page) => {
  const project = await readersProject();
  const lines = blocks(page, "sh").flatMap((block) => block.match(/^skilltrial .*/gm) ?? []);
  expect(lines.length).toBeGreaterThan(1);
  for (const line of lines) {
    const { status, output } = await type(project, line);
    expect(status, `${line}\n${output}`).toBe(0);
  }
});

test("the Action and the GitLab jobs pass a sound branch and stop a regression", {
  timeout: 240_000,
}, async (context) => {
  needs(context, "mktemp", "coreutils");
  const project = await readersProject();
  project.write({ "../bin/mktemp": `#!/bin/sh\nexec ${systemProgram("mktemp")} "$@"\n` });
  const base = project.git("rev-parse", "HEAD");
  const runner = {
    GITHUB_ACTION_PATH: CHECKOUT,
    RUNNER_TEMP: project.tmp,
    GITHUB_OUTPUT: "../output",
    GITHUB_STEP_SUMMARY: "../summary",
    GITHUB_EVENT_NAME: "pull_request",
  };
  const step = (id: string, inputs = {}, more = {}) => {
    const { run, env } = ACTION.runs.steps.find((each) => each.id === id);
    const valueFor = (expression: string) =>
      expression.replace(/\$\{\{ inputs\.(\S+) }}/, (_, name) => inputs[name] ?? ACTION.inputs[name].default);
    return shell(project, run, {
      ...runner,
      ...Object.fromEntries(Object.entries<string>(env).map(([name, value]) => [name, valueFor(value)])),
      ...more,
    });
  };
  const gitlab = parse(blocks("docs/guides/ci.md", "yaml")[1]);
  const job = (name: string) =>
    shell(project, gitlab[name].script.filter((line) => line.startsWith("skilltrial")).join("\n"), {
      CI_MERGE_REQUEST_DIFF_BASE_SHA: base,
    });
  const inputs = {
    command: "run",
    agent: "exec:./agent.sh",
    judge: "exec:./judge.cjs",
    sandbox: "dir",
    args: "--case\ntrims-*\n",
  };

  expect(step("guard", inputs).status).toBe(0);
  expect(step("guard", inputs, { GITHUB_EVENT_NAME: "pull_request_target" }).status).toBe(4);
  for (const result of [step("check"), job("lint"), step("run", inputs)]) expect(result).toMatchObject({ status: 0 });

  project.git("checkout", "-qb", "edit");
  project.write({ "skills/tidy-csv/SKILL.md": project.read("skills/tidy-csv/SKILL.md").replace("Trim", "Keep") });
  const { status, output } = step("run", inputs);
  expect([status, output]).toEqual([
    1,
    expect.stringMatching(/^::error file=skills\/tidy-csv\/evals\/evals.json,line=3,title=Regression/m),
  ]);
  expect(project.read("../summary")).toContain("confirmed regression");
  const [, folder] = /exit-code=1\nreports=.*\/(.*)/.exec(project.read("../output"));
  expect(project.list(`../tmp/${folder}`)).toEqual(["junit.xml", "report.html", "run.json"]);
  expect(job("evals").status).toBe(1);
  expect(project.read("junit.xml")).toContain('type="regression"');
});

test("actionlint accepts the guide's workflow and the Action's steps", (context) => {
  if (!systemProgram("actionlint"))
    context.skip("actionlint is missing: go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.7");
  // It reads an action's inputs but not its steps, so those are also given to it as a workflow.
  const inputs = Object.fromEntries(Object.keys(ACTION.inputs).map((name) => [name, { type: "string" }]));
  const project = createProject({
    "action/action.yml": read("action.yml"),
    ".github/workflows/guide.yml": blocks("docs/guides/ci.md", "yaml")[0].replaceAll(
      "OWNER/skilltrial@main",
      "./action",
    ),
    ".github/workflows/test.yml": read(".github/workflows/test.yml"),
    ".github/workflows/steps.yml": stringify({
      on: { workflow_call: { inputs } },
      jobs: { action: { "runs-on": "ubuntu-latest", steps: ACTION.runs.steps } },
    }),
  });
  project.commit();
  expect(shell(project, systemProgram("actionlint"))).toEqual({ status: 0, output: "" });
  project.write({ "action/action.yml": read("action.yml").replace("  max-cost:", "  budget:") });
  expect(shell(project, systemProgram("actionlint")).output).toContain('input "max-cost" is not defined');
});
