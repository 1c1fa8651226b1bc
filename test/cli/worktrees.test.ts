// What git checks out into a new worktree is not the agent's work, whichever commit it is.
import { expect, test } from "vitest";
import { agentScript, createProject, judgeScript, says, skillFile, skillWith } from "../support/project.js";

const REPOSITORY = [
  "git init -qb main; echo TODO > app.js; echo old > app.test.js; echo old > gone.js; echo old > 'é d.js'",
  "echo .env > .gitignore; git add .; git commit -qm first",
  "git checkout -qb release; echo other > app.test.js; echo other > only.test.js; git add .; git commit -qm second",
  "git checkout -q main",
];

const WITH_SUBMODULE = [
  ...REPOSITORY,
  'git config --global protocol.file.allow always; git submodule -q add "$PWD" sub; git commit -qm sub',
];
const FETCH = `git init -q ~/far; echo far > ~/far/far.js; git -C ~/far add .
git -C ~/far commit -qm far; git fetch -q ~/far`;

async function run(work: string, assertions: unknown[], more = {}) {
  const project = createProject({
    ...skillWith([{ prompt: "Go.", setup: REPOSITORY, assertions, ...more }]),
    "agent.sh": agentScript(`set -e; ${work}; echo Done`),
    "judge.cjs": judgeScript(),
  });
  const { checks } = await project.run("--judge", "exec:./judge.cjs");
  return { project, reasons: checks.map(({ outcome, reason }) => `${outcome}: ${reason}`) };
}

const UNTOUCHED = [
  { type: "file_written", path_glob: "**" },
  { type: "file_created", path: "**", max_count: 0 },
];

test.for([
  ["of another branch", "git worktree add -q tree release", {}],
  ["beside changes that are not committed", "git worktree add -q tree", { setup: [...REPOSITORY, "echo x > app.js"] }],
  ["with other line ends", "git config core.autocrlf true; git worktree add -q tree", {}],
  ["of a fetched branch", `${FETCH}; git worktree add -q tree FETCH_HEAD`, {}],
  ["with a submodule", "git worktree add -q tree; cd tree; git submodule -q update --init", { setup: WITH_SUBMODULE }],
  ["that git cannot read", "git worktree add -q tree; rm .git/worktrees/tree/HEAD", {}],
  [
    "of a repository that the agent made",
    "git init -q; git add .; git commit -qm x; git worktree add -q tree",
    { setup: ["echo x > a"] },
  ],
  ["inside another", "git worktree add -q tree; cd tree; git worktree add -q inner release", {}],
  ["of a case with a stub for git", '"$(which -a git | tail -1)" worktree add -q tree', { stubs: { git: "" } }],
] as const)("a worktree %s is no work", async ([, work, more]) => {
  const { reasons } = await run(work, UNTOUCHED, more);
  expect(reasons).toEqual(["fail: no file was written", "pass: nothing was created at **"]);
});

test("what the agent does in a worktree is its work, committed or not", async () => {
  const work = `git worktree add -q tree release; cd tree; echo new > new.js; echo new > 'é d.js'; git rm -q gone.js
git add .; git commit -qm work; echo new > only.test.js; mkdir -p a/b; echo new > a/b/c.js; echo new > .env`;
  const { reasons, project } = await run(work, [
    { type: "file_created", path: "**/*.js" },
    { type: "file_written", path_glob: "**/{é*,*.test.js,.env}" },
    { type: "file_state", path: "tree/gone.js", state: "removed" },
    { type: "file_state", path: "tree/only.test.js", state: "modified" },
    { type: "file_state", path: "tree/app.js", state: "unchanged" },
    { type: "file_created", path: "tree/{app,only.test}.js" },
    { type: "file_created", path: "**/.git" },
    "It is tidy",
  ]);
  expect(reasons.slice(0, -1)).toEqual([
    "pass: created tree/a/b/c.js, tree/new.js",
    "pass: wrote tree/.env, tree/only.test.js, tree/é d.js",
    "pass: tree/gone.js was removed",
    "pass: tree/only.test.js was modified",
    "pass: tree/app.js was unchanged",
    "pass: created tree/app.js, tree/only.test.js",
    "pass: created tree/.git",
  ]);
  const listed = project.judged()[0].evidence.match(/^--- .*/gm);
  expect(listed.sort()).toEqual([
    '--- "tree/.env" (created)',
    '--- "tree/a/b/c.js" (created)',
    '--- "tree/gone.js" (removed)',
    '--- "tree/new.js" (created)',
    '--- "tree/only.test.js" (modified)',
    '--- "tree/é d.js" (modified)',
  ]);
});

test("a worktree beside the workspace has only the agent's files created", async () => {
  const checks = [{ type: "file_created", path: "../**/*.js" }];
  const { reasons } = await run("git worktree add -q ../tree; touch ../tree/new.js", checks);
  expect(reasons).toEqual(["pass: created ../tree/new.js"]);
});

test.for(["trees", ".."])("a path that names a worktree in %s tells its checkout from work", async (folder) => {
  const work = `git worktree add -q ${folder}/a; cd ${folder}/a; echo new > gone.js; touch new.js notes.md`;
  const written = ["*/app.js", "*/*.test.js", "*/gone.js", "*/*.js"];
  const created = [
    ["*/app.js", {}],
    ["a/**", { min_count: 6 }],
    ["*/*.test.js", {}],
    ["a/[a-z]pp.js", {}],
    ["*/*.js", { max_count: 1 }],
    ["*/*.js", {}],
    ["*/*.md", { max_count: 0 }],
  ] as const;
  const { reasons } = await run(work, [
    ...written.map((glob) => ({ type: "file_written", path_glob: `${folder}/${glob}` })),
    ...created.map(([glob, counts]) => ({ type: "file_created", path: `${folder}/${glob}`, ...counts })),
  ]);
  expect(reasons.map((reason) => reason.replaceAll(`${folder}/`, ""))).toEqual([
    "fail: nothing was written at */app.js, where git only checked out a/app.js",
    "fail: nothing was written at */*.test.js, where git only checked out a/app.test.js",
    "pass: wrote a/gone.js",
    "pass: wrote a/gone.js, a/new.js",
    "pass: created a/app.js",
    expect.stringMatching(/^pass: created .* and 5 more/),
    expect.stringMatching(/^skipped: git checked out a.app.test.js, and/),
    expect.stringMatching(/^skipped: git checked out a.app.js, and/),
    expect.stringMatching(/^skipped: git checked out a.app.js, a.app.test.js/),
    "pass: created a/new.js",
    "fail: created a/notes.md",
  ]);
});

test("work that was merged from a worktree was written there too", async () => {
  const work = "git worktree add -q tree; (cd tree; echo new > app.js; git commit -qam new); git merge -q tree";
  const { reasons } = await run(work, [{ type: "file_written", path_glob: "tree/*.js" }]);
  expect(reasons).toEqual(["pass: wrote tree/app.js"]);
});

const COMMIT = "echo new > new.js; git add .; git commit -qm new";

test.for([
  [
    "moved to a worktree",
    `git checkout -qb own; ${COMMIT}; git checkout -q main; git worktree add -q tree own`,
    "tree/",
  ],
  ["merged from a worktree", `git worktree add -q tree; (cd tree; ${COMMIT}); git merge -q tree`, ""],
  ["done before the worktree", `${COMMIT}; git worktree add -q tree; echo more >> new.js`, ""],
  [
    "merged and then edited",
    `git worktree add -q tree; (cd tree; ${COMMIT}); git merge -q tree; echo more >> new.js`,
    "",
  ],
  [
    "amended to a branch",
    "git worktree add -q tree release; cd tree; touch new.js; git add .; git commit -q --amend -m x",
    "tree/",
  ],
  [
    "in a worktree's submodule",
    "git worktree add -q tree; cd tree; git submodule -q update --init; touch sub/new.js",
    "tree/sub/",
  ],
])("work that was %s counts, and once", async ([, work, folder]) => {
  const assertions = [
    { type: "file_created", path: "**" },
    { type: "regex_match", target: "created_files", pattern: "\\.js", count: 1 },
  ];
  const { reasons } = await run(work, assertions, { setup: WITH_SUBMODULE });
  expect(reasons).toEqual([`pass: created ${folder}new.js`, expect.stringMatching(/^pass/)]);
});

test.for([
  ["a backport", "git cherry-pick main", "pass: wrote tree/fix.js"],
  ["a rebase", "git rebase -q main", "fail: no file was written"],
  ["a revert", "git checkout -q main app.test.js", "pass: wrote tree/app.test.js"],
])("%s in a worktree is told from its checkout", async ([, work, reason]) => {
  const setup = [...REPOSITORY, "touch fix.js; git add .; git commit -qm fix"];
  const { reasons } = await run(`git worktree add -q tree release; cd tree; ${work}`, UNTOUCHED.slice(0, 1), { setup });
  expect(reasons).toEqual([reason]);
});

test("a checkout that only repeats the main work tree, or has fallen behind it, is not searched", async () => {
  const { reasons, project } = await run("git worktree add -q tree release; echo done > app.js; rm gone.js", [
    { type: "file_content", path: "**/app.js", contains: "done" },
    { type: "file_search", path: "**/é*.js", pattern: "old", count: 1 },
    { type: "file_state", path: "**/gone.js", state: "absent" },
    { type: "file_search", path: "**/*.test.js", pattern: "other", count: 2 },
    { type: "file_content", path: "tree/app.js", contains: "TODO" },
    { type: "fuzzy", rubric: "It is done", evidence_paths: ["**/app.js"] },
  ]);
  expect(reasons).toEqual(reasons.map(() => expect.stringMatching(/^pass/)));
  expect(project.judged()[0].evidence.match(/^--- "[^"]*"/gm)).toEqual(['--- "app.js"']);
});

const NOTES = ".agents/skills/demo/notes.txt";
const ENTER = `call 1 Bash '{"command":"git worktree add tree"}'; git worktree add -q tree; cd tree`;

test.for([
  ["a project's skill", ".agents/skills", `cat ${NOTES}`, "error"],
  ["a project's skill in Node", ".agents/skills", `node -e 'fs.readFileSync("${NOTES}")'`, "error"],
  ["a project's skill in sh", ".agents/skills", `sh -c ${NOTES}`, "error"],
  ["a project's skill that removes it", ".agents/skills", `cat $PWD/${NOTES}; git worktree remove .`, "error"],
  ["a project's skill that lacks the file itself", ".agents/skills", `cat ${NOTES}.gone`, "fail"],
  ["a project's script that lacks its input", ".agents/skills", `bash ../${NOTES}`, "fail"],
  ["a skill that its users install", "skills", `cat ${NOTES}`, "fail"],
])("%s misses a file in a worktree", async ([, folder, command, outcome]) => {
  const evals = [{ prompt: "Go.", setup: REPOSITORY, assertions: [says("ready")] }];
  const project = createProject({
    [`${folder}/demo/SKILL.md`]: skillFile("demo"),
    [`${folder}/demo/notes.txt`]: "./input.txt",
    [`${folder}/demo/evals/evals.json`]: { skill_name: "demo", evals },
    "agent.sh": agentScript(`${ENTER}; exec 2>&1; ${command}; true`),
  });
  const reason = outcome === "error" ? `lacked ${NOTES} in the git worktree` : "No such file";
  expect((await project.run()).checks).toMatchObject([{ outcome, reason: expect.stringContaining(reason) }]);
});
