// The manual's complete examples: each block with a title is written as a file, and each shell block is run.
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fromMarkdown } from "mdast-util-from-markdown";
import { expect, test } from "vitest";
import { BUNDLED_CLI, CHECKOUT, CLI, systemProgram } from "../../support/programs.js";
import { createProject, judgeScript } from "../../support/project.js";

const GUIDES =
  "write-cases debug-a-failure triggers lift what-a-trial-gets plug-ins coming-from-skill-creator coming-from-plugin-eval coming-from-waza coming-from-promptfoo";
/** These wait for a person, or need something of the reader's own. */
const NOT_RUN = /^skilltrial (view|watch)|--mount/;

function readersProject(page: string) {
  const project = createProject({
    // A plug-in imports the package, so it must meet the same copy.
    "../bin/skilltrial": `#!/bin/sh\nexec node "${page.includes("plug-ins") ? CLI : BUNDLED_CLI}" "$@"\n`,
    "../home/.gitconfig": "[user]\nname = Reader\nemail = reader@example.invalid\n",
  });
  if (!page.includes("guides/")) return project;
  cpSync(join(CHECKOUT, "examples/tidy-csv"), join(project.root, "skills/tidy-csv"), { recursive: true });
  mkdirSync(join(project.root, "node_modules"));
  symlinkSync(CHECKOUT, join(project.root, "node_modules/skilltrial"));
  project.write({
    ".gitignore": "node_modules\n",
    "judge.cjs": judgeScript(),
    ".skilltrial/config.yml": "agent: builtin\nmodel: demo\njudge: exec:./judge.cjs\n",
  });
  project.commit();
  return project;
}

test.for(["docs/getting-started.md", ...GUIDES.split(" ").map((name) => `docs/guides/${name}.md`)])(
  "%s works as it is written",
  (page) => {
    const project = readersProject(page);
    const blocks = fromMarkdown(readFileSync(join(CHECKOUT, page), "utf8")).children.filter(
      (node) => node.type === "code",
    );
    let printed = "";
    let commands = 0;
    for (const { lang, meta, value } of blocks) {
      const path = /title="(.*?)"/.exec(meta ?? "")?.[1];
      if (path) project.write({ [path]: `${meta.endsWith("append") ? project.read(path) : ""}${value}\n` });
      if (meta === "output") for (const line of value.split("\n")) expect(printed).toContain(line);
      for (const line of lang === "sh" ? value.split("\n").filter((command) => !NOT_RUN.test(command)) : []) {
        // The reader of a guide has agreed to a run before.
        const typed = page.includes("guides/") ? line.replace(/^skilltrial run/, "$& --yes") : line;
        const { status, stdout, stderr } = spawnSync(systemProgram("bash"), ["-c", typed], {
          cwd: project.root,
          env: project.env,
          encoding: "utf8",
        });
        printed = stdout + stderr;
        expect(status, `${line}\n${printed}`).toBe(Number(/# exits (\d)/.exec(line)?.[1] ?? 0));
        commands++;
      }
    }
    expect(commands).toBeGreaterThan(0);
  },
);
