import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { homedir, tmpdir, userInfo } from "node:os";
import { dirname, join } from "node:path";
import type { PlugIn } from "../config/plug-ins.js";
import { UserError } from "../core/errors.js";
import { oneLine } from "../core/text.js";
import type { SandboxMode } from "../core/trial.js";
import { isDirectory } from "../system/files.js";
import { isInside, realPath } from "../system/paths.js";
import { type Environment, finish } from "../system/process.js";
import { findProgram, pickVariables, searchPath } from "../system/programs.js";
import { type Access, mergeAccess } from "./access.js";
import type { Confinement } from "./confinement.js";
import { CONFINEMENT, driverFor } from "./driver.js";
import { CERTIFICATE_VARIABLES, trialVariables } from "./environment.js";
import { type SandboxPolicy, withSandbox } from "./sandbox.js";
import { installationOf, toolchainPaths } from "./toolchains.js";
import { versionFiles } from "./versions.js";
import { wrappedBy } from "./wrappers.js";

export interface SandboxSettings {
  mode: SandboxMode;
  parent: string;
  /** The environment that skilltrial runs in. */
  env: Environment;
  /** The names of extra variables to let through. */
  variables: string[];
  /** Folders to hide, besides the user's home. */
  hidden: string[];
  /** Of a worker: it builds images and starts containers for whoever asks. */
  takesContainers?: boolean;
  /** Where to look for a sandbox that is not built in. */
  plugIns?: PlugIn[];
}

export interface Needs extends Partial<Access> {
  /** These stay runnable wherever they are installed. */
  programs?: string[];
  /** The paths among the rest that only the agent may open. */
  logins?: string[];
  /** The paths from the fresh HOME that link to those. An agent may put a copy in place of such a link. */
  loginLinks?: string[];
  /** On macOS: the only executables that may open those, even among what the agent starts. */
  loginReaders?: string[];
  /** Where its model is. An adapter gives URLs, and a policy has hosts. */
  endpoints?: string[];
  /** The npm package, with its version, that has one of the programs. */
  release?: { program: string; package: string };
}

export function createPolicy(settings: SandboxSettings, needs: Needs = {}): SandboxPolicy {
  const { mode, parent, env } = settings;
  const variables = trialVariables(env, settings.variables);
  const driver = driverFor(mode, settings.plugIns);
  // A script of the repository's does not get to say what else is shown.
  const onPath = (needs.programs ?? []).filter((program) => searchPath(env).includes(dirname(program)));
  const wrapped = onPath.flatMap((program) => wrappedBy(program));
  const links = Object.fromEntries(wrapped.flatMap(({ path, fromHome }) => (fromHome ? [[fromHome, path]] : [])));
  const policyWith = (access: Access): SandboxPolicy => ({
    mode,
    parent,
    env: variables,
    home: { files: versionFiles(env), links },
    hidden: access.hidden,
    logins: mode === "os" ? (needs.logins ?? []).map(realPath) : [],
    canBind: driver.canBind ?? false,
    canLimitNetwork: driver.canLimitNetwork ?? false,
    settings,
    needs,
    start: (folders, gateway) => driver.start(folders, access, env, gateway),
  });
  if (mode === "dir") return policyWith(mergeAccess({}, {}));

  const hidden = [...homeFolders(), parent, ...settings.hidden, ...(CONFINEMENT?.sharedFolders ?? [])].map(realPath);
  const readable = [
    ...toolchainPaths(env, homedir(), hidden),
    ...[...(needs.programs ?? []), ...wrapped.map(({ path }) => path)].flatMap((each) => installationOf(each, hidden)),
    ...Object.values(pickVariables(env, CERTIFICATE_VARIABLES)),
  ];
  return policyWith(mergeAccess({ hidden, readable }, needs));
}

/** Private folders in the same place, for work of our own on this machine. */
export function unconfined({ parent, env }: SandboxPolicy): SandboxPolicy {
  return createPolicy({ mode: "dir", parent, env, variables: [], hidden: [] });
}

/** HOME, and the account's own home where HOME points elsewhere. */
function homeFolders(): string[] {
  try {
    const account = userInfo().homedir;
    // System accounts have homes such as /bin or /usr/sbin.
    return /^\/(usr|bin|sbin|dev)(\/|$)/.test(account) ? [homedir()] : [homedir(), account];
  } catch {
    return [homedir()];
  }
}

/** The system's temp folder, unless that is inside the repository or the home. */
export function defaultParent(root: string): string {
  const isApart = (folder: string): boolean => ![root, realPath(homedir())].some((own) => isInside(own, folder));
  const candidates = [tmpdir(), "/tmp", "/var/tmp"].filter(isDirectory).map(realPath);
  return candidates.find(isApart) ?? realPath(tmpdir());
}

export interface SandboxChoice {
  mode: SandboxMode;
  /** What the user must know about it. */
  note?: string;
}

/** Settles `auto`, and refuses an `os` that does not work here. */
export async function chooseSandbox(
  wanted: SandboxMode,
  root: string,
  env: Environment,
  plugIns: PlugIn[] = [],
): Promise<SandboxChoice> {
  // Containers are for trials. What else runs on this machine is confined as well as it can be.
  if (wanted === "container") return { mode: (await chooseSandbox("auto", root, env)).mode };
  if (wanted !== "auto") driverFor(wanted, plugIns);
  if (wanted !== "auto" && wanted !== "os") return { mode: wanted };
  const confinement = CONFINEMENT;
  const problem = confinement ? await probe(confinement, root, env) : `there is none for ${process.platform}`;
  if (problem === undefined) {
    return { mode: "os", note: confinement?.untested ? `The ${confinement.program} sandbox is untested.` : undefined };
  }
  const hint = confinement?.installHint ?? "Run under WSL";
  const message = `The os sandbox does not work here: ${problem}.`;
  if (wanted === "os") throw new UserError({ code: "no-sandbox", message, fix: `${hint}, or pass --sandbox dir.` });
  return { mode: "dir", note: `${message} Trials get a private folder but are not confined. ${hint}.` };
}

/** Tries the real thing: a write inside must work, and a hidden file must be out of reach. */
async function probe(confinement: Confinement, root: string, env: Environment): Promise<string | undefined> {
  if (!findProgram(confinement.program, env)) return `${confinement.program} is not installed`;
  const settings: SandboxSettings = { mode: "dir", parent: defaultParent(root), env, variables: [], hidden: [] };
  return withSandbox(createPolicy(settings), async (outer) => {
    const [secret, parent] = [join(outer.workspace, "secret"), join(outer.workspace, "trials")];
    writeFileSync(secret, "secret\n");
    mkdirSync(parent);
    return withSandbox(createPolicy({ ...settings, mode: "os", parent, hidden: [outer.root] }), async (inner) => {
      // Where no test has shown that the programs of a trial start under it, those that start outside must start inside.
      const programs = confinement.untested ? ["git", "node"] : [];
      const outside = await Promise.all(
        programs.map((name) => outer.shell(`${name} --version`, { timeoutMs: 20_000 })),
      );
      const starts = programs
        .filter((_name, at) => outside[at]?.code === 0)
        .map((name) => `${name} --version || exit; `);
      const script = `${starts.join("")}echo > made; if read line 2>/dev/null < "$1"; then exit 9; fi`;
      const { code, stderr } = await finish(inner.start(["/bin/sh", "-c", script, "sh", secret]), {
        timeoutMs: 20_000,
      });
      if (code === 0 && existsSync(join(inner.workspace, "made"))) return undefined;
      return code === 9 ? "it does not hide files" : oneLine(stderr) || `its probe exited with ${code}`;
    });
  });
}
