import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";

export const CHECKOUT = resolve(import.meta.dirname, "../..");
export const CLI = join(CHECKOUT, "dist/cli.js");
/** The same program as `eject` ships it. It starts in half the time, which the thousand runs of test/cli feel. */
export const BUNDLED_CLI = join(CHECKOUT, "dist/ejected/cli.js");

export function systemProgram(name: string) {
  const folders = ["/usr/bin", "/bin", ...(process.env.PATH ?? "").split(delimiter)];
  return folders.map((folder) => join(folder, name)).find(existsSync);
}

/** The project's own copy of an agent. Tests never run one that the machine has. */
export function pinnedAgent(name: string) {
  if (name === "opencode-2") return join(CHECKOUT, "test/agents/opencode-2/node_modules/.bin/opencode");
  return join(CHECKOUT, "test/agents/node_modules/.bin", name);
}

/** Skips the test, saying how to install what it lacks. */
export function needs(context, program: string, debianPackage = program) {
  if (!systemProgram(program)) context.skip(`${program} is missing: sudo apt-get install ${debianPackage}`);
}

export function needsBubblewrap(context) {
  needs(context, "bwrap", "bubblewrap");
  if (spawnSync("bwrap", ["--ro-bind", "/", "/", "--unshare-pid", "--proc", "/proc", "true"]).status !== 0) {
    context.skip("bwrap cannot start: allow unprivileged user namespaces");
  }
}
