// A second sandbox inside a trial's, for what its agent starts. Neither the login's files nor the agent's process can be
// read from there, since Linux lets no process read another across a user namespace.
import { basename, join } from "node:path";
import { shellWord } from "../../core/shell.js";
import { AGENT_FOLDER, type Bind, GUARD_FOLDER } from "../../sandbox/confinement.js";
import { furnishHome } from "../../sandbox/home.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { isDirectory } from "../../system/files.js";
import { realPath } from "../../system/paths.js";
import { finish } from "../../system/process.js";
import { findProgram } from "../../system/programs.js";

/** A plain file outside, and a device in there. */
const MARK = `${GUARD_FOLDER}/mark`;

/** A file to show in place of another. */
export type Replacement = Required<Pick<Bind, "source" | "at">>;

/** Prepares it, and gives the words of shell that start a program there. Undefined where the system has no means to. */
export function innerSandbox(sandbox: Sandbox, binds: Replacement[] = []): string | undefined {
  const { mode, prependedFolders, trustedVariables, logins, loginLinks, home } = sandbox;
  const bwrap = mode === "os" && process.platform === "linux" && findProgram("bwrap", trustedVariables);
  // Where `sh` is one of BusyBox's many names, it cannot be replaced.
  if (!bwrap || basename(realPath("/bin/sh")) === "busybox") return undefined;
  furnishHome(sandbox, { [MARK]: "" });
  const masks = [...logins, AGENT_FOLDER, join(home, MARK)].flatMap((path) =>
    path === AGENT_FOLDER || isDirectory(path)
      ? ["--tmpfs", path, "--remount-ro", path]
      : ["--ro-bind", "/dev/null", path],
  );
  // An agent may put a refreshed copy in place of a link. In this sandbox, HOME has no spaces.
  const copies = loginLinks
    .map(shellWord)
    .map((path) => `$([ -f ${path} ] && [ ! -L ${path} ] && echo --ro-bind /dev/null ${path})`);
  const words = [
    ...[bwrap, "--unshare-user", "--cap-drop", "ALL", "--dev-bind", "/", "/"],
    ...binds.flatMap(({ source, at }) => ["--ro-bind", source, at]),
    ...masks,
  ];
  // The agent's own PATH may lack these.
  const path = prependedFolders.length > 0 ? [`--setenv PATH ${shellWord(prependedFolders.join(":"))}":$PATH"`] : [];
  return [...words.map(shellWord), ...copies, ...path, "--"].join(" ");
}

/** A test in shell for not being in there yet. */
export function isOutside({ home }: Sandbox): string {
  return `[ ! -c ${shellWord(join(home, MARK))} ]`;
}

/** Tries it. Some systems, such as Ubuntu 24.04, forbid a sandbox inside a sandbox. */
export async function canNest(sandbox: Sandbox): Promise<boolean> {
  const inner = innerSandbox(sandbox);
  if (!inner) return false;
  const child = sandbox.start(["/bin/sh", "-c", `${inner} /bin/sh -c :`], {}, { isAgent: true, nests: true });
  return (await finish(child, { timeoutMs: 20_000 })).code === 0;
}
