import { basename, dirname, join, sep } from "node:path";
import { entriesOf, isDirectory, statOf } from "../system/files.js";
import { isInside, realPath } from "../system/paths.js";
import type { Environment } from "../system/process.js";
import { searchPath } from "../system/programs.js";

/** What sits beside `bin` in an installation. Not the whole prefix: `~/.cargo` holds credentials too. */
const PREFIX_PARTS = [
  "lib",
  "lib64",
  "libexec",
  "include",
  "pkg",
  "src",
  "conf",
  "ssl",
  "pyvenv.cfg",
  "VERSION",
  "go.env",
];

/** Version managers whose shims look for their data through HOME, which a trial replaces. */
const MANAGERS = {
  RUSTUP_HOME: ".rustup",
  PYENV_ROOT: ".pyenv",
  RBENV_ROOT: ".rbenv",
  NODENV_ROOT: ".nodenv",
  ASDF_DATA_DIR: ".asdf",
  VOLTA_HOME: ".volta",
  MISE_DATA_DIR: ".local/share/mise",
};

/** The variables that point version managers at their real data. */
export function managerVariables(env: Environment, home: string): Record<string, string> {
  const entries = Object.entries(MANAGERS).map(([name, folder]) => [name, env[name] ?? join(home, folder)] as const);
  return Object.fromEntries(entries.filter(([, folder]) => isDirectory(folder)));
}

/** What the programs on PATH need in order to start, where they live in or lead into hidden folders. */
export function toolchainPaths(env: Environment, home: string, hidden: string[]): string[] {
  const isHidden = (path: string): boolean => hidden.some((folder) => isInside(folder, path));
  const paths = [...new Set(searchPath(env))].flatMap((folder) => {
    const links = entriesOf(folder)
      .filter((entry) => entry.isSymbolicLink())
      .map((entry) => join(folder, entry.name));
    const own = isHidden(folder) || isHidden(realPath(folder)) ? [folder, ...prefixAround(folder, hidden)] : [];
    return [
      ...own,
      ...links.filter((link) => isHidden(realPath(link))).flatMap((program) => installationOf(program, hidden)),
    ];
  });
  return [...new Set([...paths, ...Object.values(managerVariables(env, home))])];
}

/** A program and the files that it loads: its `node_modules`, or the prefix around its `bin`. */
export function installationOf(program: string, hidden: string[]): string[] {
  const real = realPath(program);
  const modules = `${sep}node_modules${sep}`;
  if (real.includes(modules)) return [program, real.slice(0, real.indexOf(modules) + modules.length - 1)];
  return [program, real, ...prefixAround(dirname(real), hidden)];
}

function prefixAround(bin: string, hidden: string[]): string[] {
  const prefix = dirname(realPath(bin));
  if (basename(bin) === ".bin" && basename(prefix) === "node_modules") return [prefix];
  // In `~/bin` or `<repository>/bin`, the neighbours are the user's own files.
  if (basename(bin) !== "bin" || hidden.includes(prefix)) return [];
  const parts = basename(prefix) === ".local" ? PREFIX_PARTS : [...PREFIX_PARTS, "bin", "share"];
  return [...parts, ...ownParts(prefix)].map((part) => join(prefix, part)).filter((path) => statOf(path));
}

/** What Codex's installer, Homebrew and pnpm keep beside `bin`. */
function ownParts(prefix: string): string[] {
  if (statOf(join(prefix, "codex-package.json"))) return ["codex-package.json", "codex-path", "codex-resources"];
  if (statOf(join(prefix, "Cellar"))) return ["Cellar", "opt"];
  if (!/pnpm/i.test(basename(prefix))) return [];
  return ["global", ...entriesOf(join(prefix, "store")).map(({ name }) => join("store", name, "links"))];
}
