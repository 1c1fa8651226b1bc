// Which trials an edit costs. The agent runs its prompt as a line of shell.
import { utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agentScript, createProject, judgeScript, says, skillFile, skillWith } from "../support/project.js";
import { seeded } from "../support/simulation.js";

const DEMO = ".agents/skills/demo";
// As real agents do, it reads every SKILL.md at the start, and reports its calls.
const AGENT = agentScript(`cat .agents/skills/*/SKILL.md > /dev/null
prompt=\${prompt#/demo }
case "$prompt" in
  fire*) echo '{"type":"skill","name":"demo"}' ;;
  quiet*) echo no ;;
  *) echo '{"type":"skill","name":"demo"}'; call 1 Bash "{\\"command\\":\\"$prompt\\"}"; bash -c "$prompt" 2>&1 ;;
esac; echo Done`);
const row = (prompt, more = {}) => ({ prompt, assertions: [says("Done")], ...more });

function suite(rows, files = {}) {
  const project = createProject({
    ...skillWith(rows),
    "skills/demo/SKILL.md": skillFile("demo", "Work, then use the other skill: /other."),
    "skills/other/SKILL.md": skillFile("other", "Another job."),
    "skills/demo/references/a.md": "Apples",
    "skills/demo/references/b.md": "Bananas",
    "agent.sh": AGENT,
    ...files,
  });
  const run = (...flags) => project.runCached("demo", "--trials", "1", "--no-save", ...flags);
  /** The ids of the cases that ran again. */
  const after = async (edit, ...flags) => {
    project.write(edit);
    const { cases } = await run(...flags);
    return cases.filter(({ trials }) => !trials[0].cached).map(({ id }) => id);
  };
  return { project, run, after };
}

test("an edit costs the trials that it could have reached, and the plan says why", async () => {
  const { project, run, after } = suite(
    [row(`cat ${DEMO}/references/a.md`, { id: "reads" }), row("true", { id: "idle" })],
    {
      "skills/demo/evals/triggers.json": [
        { id: "fire", query: "fire", should_trigger: true },
        { id: "quiet", query: "quiet", should_trigger: false },
      ],
    },
  );
  const { result } = await run();
  expect(result.unopened_files).toEqual(["references/b.md"]);
  expect(await after({ "skills/demo/references/b.md": "Berries, now" })).toEqual([]);
  project.write({ "skills/demo/references/a.md": "Apricots" });
  expect((await run("--dry-run")).json.reasons).toEqual([{ reason: "skills/demo/references/a.md changed", trials: 1 }]);
  expect(await after({})).toEqual(["reads"]);
  expect(await after({ "skills/demo/SKILL.md": skillFile("demo", "Then /other.") })).toEqual(["reads", "idle"]);
  expect(await after({ "skills/other/SKILL.md": skillFile("other", "Edited.") }, "--timeout", "900")).toEqual([]);
  expect(await after({ "skills/other/SKILL.md": skillFile("other", "Edited.", "Anew.") })).toHaveLength(4);
  expect(await after({ "skills/demo/references/c.md": "New" })).toHaveLength(4);
  expect(await after({ "../bin/fmt": "#!/bin/sh\n" })).toHaveLength(4);
  expect(await after({ "../lib/python3.12/site-packages/docx-1.2.dist-info/METADATA": "" })).toHaveLength(4);
});

test("checks see today's files in a reused trial, and the judge is asked again only if it could see them", async () => {
  const named = { type: "file_content", path: `${DEMO}/references/b.md`, contains: "Bananas" };
  const { project, run } = suite([row("true 1", { assertions: [named] }), row("true 2", { assertions: ["Is fine"] })], {
    "judge.cjs": judgeScript(),
  });
  await run();
  project.write({ "skills/demo/references/b.md": "Berries" });
  const { cases } = await run();
  expect([cases.map(({ outcome }) => outcome), project.launches(), project.judged().length]).toEqual([
    ["fail", "pass"],
    2,
    1,
  ]);
});

test("in a copy of the repository, only the files that were opened count", async () => {
  const { project, after } = suite([], {
    "skills/demo/evals/evals.json": { evals: [] },
    "skills/demo/evals/cases.json": [
      { id: "copy", prompt: "cat src/used.txt; git status", assertions: [says("Done")] },
    ],
    "src/used.txt": "one",
    "src/spare.txt": "one",
  });
  project.commit();
  expect(await after({})).toEqual(["copy"]);
  expect(await after({ "src/spare.txt": "two" })).toEqual([]);
  expect(await after({ "src/used.txt": "two" })).toEqual(["copy"]);
});

test("a module beside the agent, and a mounted folder, are part of a trial", async () => {
  const { project, after } = suite([row("true", { id: "a" })], {
    "agent.sh": agentScript('. "$(dirname "$0")/lib/words.sh"'),
    "lib/words.sh": "echo Done",
    "../data/table.txt": "one",
  });
  const mount = ["--mount", join(project.base, "data"), "--yes"];
  await after({}, ...mount);
  expect(await after({}, ...mount)).toEqual([]);
  expect(await after({ "lib/words.sh": "echo Done again" }, ...mount)).toEqual(["a"]);
  utimesSync(join(project.base, "data/table.txt"), 1, 1);
  expect(await after({}, ...mount)).toEqual(["a"]);
});

test("one new trial that shows another model behind the name drops the rest, in the same run", async () => {
  const agent = agentScript(`echo '{"type":"usage","model":"'$(cat "$STATE/model")'"}'; echo Done`);
  const rows = ["a", "b", "c"].map((id) => row(id, { id }));
  const { after } = suite(rows, { "agent.sh": agent, "../state/model": "m-1" });
  await after({});
  const more = { "skills/demo/evals/evals.json": { evals: [...rows, row("d", { id: "d" })] } };
  expect(await after({ ...more, "../state/model": "m-2" })).toEqual(["a", "b", "c", "d"]);
  expect(await after({})).toEqual([]);
});

test("two runs at once pay for each trial once", async () => {
  // No trial ends until both runs have claimed one.
  const claims =
    'until [ "$(grep -ls pid "$STATE"/../repo/.skilltrial/cache/results-v1/*.jsonl | wc -l)" = 2 ]; do sleep 0.05; done';
  const { project, run } = suite(
    ["a", "b", "c"].map((id) => row(id)),
    { "agent.sh": agentScript(`${claims}; echo Done`) },
  );
  const runs = await Promise.all([run(), run()]);
  expect([runs.map(({ code }) => code), project.launches()]).toEqual([[0, 0], 3]);
});

test("whatever the edit and the way of reading, a cached run gives what a fresh one gives", async () => {
  const random = seeded(16);
  const pick = (items) => items[Math.floor(random() * items.length)];
  const texts = ["demo", "other"].flatMap((skill) =>
    ["a.md", "b.md", "deep/c.txt", "deep/d.txt"].map((name) => `${skill}/${name}`),
  );
  const all = [...texts, "demo/SKILL.md", "other/SKILL.md"];
  const WAYS = [
    (file) => `cat ${file}`,
    (file) => `cat ${file.slice(0, -4)}*`,
    (file) => `cp ${file} $TMPDIR/x && cat $TMPDIR/x`,
    (file) => `mv ${file} moved && cat moved`,
    (file) => `ln ${file} hard && cat hard`,
    (file) => `ln -s ${file} soft && cat soft`,
    (file) => `grep -c e ${file}`,
    (file) => `wc -c < ${file}`,
    (file) => `ls -l ${file} | tr -s ' ' | cut -d' ' -f5,9-`,
    (file) => `find $(dirname ${file}) -type f | sort | xargs cat | wc -w`,
    (file) => `touch -r ${file} then; cat ${file}; touch -r then ${file}`,
    (file) => `node ${DEMO}/read.cjs ${Buffer.from(file).toString("hex")}`,
    (file) => `ls $(dirname ${file})`,
    () => "true",
  ];
  const words = () =>
    Array.from({ length: 1 + Math.floor(random() * 9) }, () => pick(["one", "three", "seven\n"])).join(" ");
  const contentOf = (file) =>
    file.endsWith("SKILL.md") ? skillFile(file.split("/")[0], `See /other. ${words()}`) : words();
  // A failed check quotes the reply.
  const rows = [...WAYS, ...WAYS].map((way, id) =>
    row(way(`.agents/skills/${pick(all)}`), { id, assertions: [says("never")] }),
  );
  const { project, run } = suite(rows, {
    ...Object.fromEntries(all.map((file) => [`skills/${file}`, contentOf(file)])),
    "skills/demo/read.cjs":
      'console.log(require("fs").readFileSync(Buffer.from(process.argv[2], "hex").toString(), "utf8").length)',
  });

  const repliesOf = ({ cases }) => cases.map(({ prompt, checks }) => [prompt, checks[0].reason]);
  await run();
  let reused = 0;
  for (let round = 0; round < Number(process.env.REUSE_ROUNDS ?? 4); round++) {
    project.write(Object.fromEntries([pick(all), pick(all)].map((file) => [`skills/${file}`, contentOf(file)])));
    const cached = await run();
    reused += cached.cases.filter(({ trials }) => trials[0].cached).length;
    expect(repliesOf(cached)).toEqual(repliesOf(await run("--no-cache", "--home", join(project.base, "fresh"))));
  }
  expect(reused).toBeGreaterThan(rows.length);
});

test("what an agent names beside it is part of it: a prompt, its settings, and a helper with no ending", async () => {
  const { after } = suite([row("true", { id: "a" })], {
    "agent.sh": agentScript('here=$(dirname "$0"); cat "$here/texts/main/start.md" "$here/model.json"; "$here/speak"'),
    "texts/main/start.md": "One",
    "model.json": "{}",
    speak: "#!/bin/sh\necho Done",
  });
  await after({});
  expect(await after({ "notes.md": "Unnamed" })).toEqual([]);
  expect(await after({ "texts/main/start.md": "Two" })).toEqual(["a"]);
  expect(await after({ "model.json": "[]" })).toEqual(["a"]);
  expect(await after({ speak: "#!/bin/sh\necho Done again" })).toEqual(["a"]);
});

test("a check's command that can read another skill's body depends on it", async () => {
  const command = (id, run) => row("true", { id, assertions: [{ type: "command", run }] });
  const { after } = suite([
    command("named", "cat .agents/skills/other/SKILL.md"),
    command("searched", "grep -r Another .agents/skills/"),
    command("blind", "test -d .agents"),
  ]);
  await after({});
  expect(await after({ "skills/other/SKILL.md": skillFile("other", "Edited.") })).toEqual(["named", "searched"]);
});

test("a trial in which the judge plays the user depends on the judge", async () => {
  const player = (note) => `#!/bin/sh\n# ${note}\ncat > /dev/null; echo '{"action":"done"}'`;
  const rows = [row("true 1", { id: "played", user: { instructions: "Agree." } }), row("true 2", { id: "alone" })];
  const { after } = suite(rows, { "player.sh": player("one") });
  const judge = ["--judge", "exec:./player.sh"];
  await after({}, ...judge);
  expect(await after({}, ...judge)).toEqual([]);
  expect(await after({ "player.sh": player("two") }, ...judge)).toEqual(["played"]);
});
