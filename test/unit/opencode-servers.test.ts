import { join } from "node:path";
import { expect, test } from "vitest";
import { watchForServer } from "../../src/agent/opencode/v2/activity.js";
import { createProject } from "../support/project.js";

test.for([
  ["names its address in colours", "npm run dev", "http://localhost:\u001b[1m5173\u001b[22m/", "", true],
  ["has its port in its line", "serve --port 8000", "", "", true],
  ["names an address and goes on printing", "npm test", "Listening on port 3000", "ok", false],
  ["is only quiet", "make", "Linking", "", false],
] as const)("without /proc, whether a command that %s is a server", ([, text, output, later, isServer]) => {
  const project = createProject({ output });
  const hasIdled = watchForServer({ text, pid: 0, outputFile: join(project.root, "output") }, "darwin");
  project.write({ output: output + later });
  expect(hasIdled(30_000)).toBe(isServer);
});
