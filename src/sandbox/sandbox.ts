import { existsSync, mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import type { EventOf } from "../core/event.js";
import { mapStrings } from "../core/secrets.js";
import type { SandboxMode } from "../core/trial.js";
import { isDirectory, link, removeFolder } from "../system/files.js";
import { isInside, lineage } from "../system/paths.js";
import { type Child, type Environment, type Finished, type FinishOptions, finish, start } from "../system/process.js";
import { searchPath, shellArgv } from "../system/programs.js";
import { killStrays, type Origin } from "../system/strays.js";
import { type Bind, type Folders, guardFolder } from "./confinement.js";
import type { StartedSandbox } from "./driver.js";
import { HOME_FILES, MARKER, privateVariables } from "./environment.js";
import { furnishHome } from "./home.js";
import { frozenFolders, loginMasks } from "./login-masks.js";
import { Gateway } from "./network/gateway.js";
import type { Needs, SandboxSettings } from "./policy.js";
import { clearWay } from "./restore.js";
import { FOLDER_PREFIX, watchedPrefix } from "./watchdog.js";

const AGENT_FILES = [
  ...[".git", ".agents", ".claude", ".codex", ".cursor", ".gemini", ".github", ".opencode"],
  ...["AGENTS.md", "CLAUDE.md", "GEMINI.md", "opencode.json", "opencode.jsonc"],
];

/** How private folders are made and confined on this machine. */
export interface SandboxPolicy {
  mode: SandboxMode;
  /** The folder that private folders are made in. */
  parent: string;
  /** What every program in a sandbox is given. */
  env: Record<string, string>;
  /** What a fresh HOME needs for this machine's programs to run. */
  home?: { files: Record<string, string>; links: Record<string, string> };
  /** The folders that a program finds empty. */
  hidden: string[];
  /** What only the agent may open. */
  logins: string[];
  canBind: boolean;
  canLimitNetwork: boolean;
  /** The hosts that its programs may reach besides the model. Absent: all. */
  network?: string[];
  /** The digest of its containers' image. */
  image?: string;
  /** What it was made from. */
  settings: SandboxSettings;
  needs: Needs;
  start(folders: Folders, gateway?: Gateway): Promise<StartedSandbox>;
}

export interface StartOptions {
  /** What this program alone may read. */
  readable?: string[];
  cwd?: string;
  /** In a container: the user to run as, with that user's own HOME. "" is the image's. */
  account?: string;
  /** It may open the agent's login. */
  isAgent?: boolean;
  /** It starts its commands in a sandbox inside this one. */
  nests?: boolean;
  /** It keeps running while the agent does. */
  isBesideAgent?: boolean;
  /** Folders of the trial that it must not change. Only for the `os` sandbox on Linux. */
  frozen?: string[];
  /** Files that this program alone finds in place of others. */
  overlays?: Bind[];
}

/** One private folder, and every process started in it. */
export class Sandbox implements Folders {
  readonly root: string;
  readonly workspace: string;
  readonly home: string;
  readonly tmp: string;
  #policy: SandboxPolicy;
  readonly #firstPolicy: SandboxPolicy;
  readonly #children: Child[] = [];
  #origin: Origin | undefined;
  readonly #binds: Bind[] = [];

  readonly #started: StartedSandbox;

  readonly #gateway: Gateway | undefined;

  private constructor(policy: SandboxPolicy, folders: Folders, started: StartedSandbox, gateway?: Gateway) {
    this.#gateway = gateway;
    this.#policy = policy;
    this.#firstPolicy = policy;
    this.#started = started;
    ({ root: this.root, workspace: this.workspace, home: this.home, tmp: this.tmp } = folders);
  }

  static async open(policy: SandboxPolicy, preferredRoot?: string): Promise<Sandbox> {
    const { network: allowed, needs, mode } = policy;
    if (allowed && !policy.canLimitNetwork) throw new Error(`the ${mode} sandbox cannot limit the network`);
    const folders = makeFolders(policy.parent, preferredRoot);
    let gateway: Gateway | undefined;
    try {
      if (allowed || mode === "container")
        gateway = await Gateway.open({ allowed, endpoints: needs.endpoints ?? [] }, policy.env);
      const sandbox = new Sandbox(policy, folders, await policy.start(folders, gateway), gateway);
      furnishHome(sandbox, { ...HOME_FILES, ...policy.home?.files }, policy.home?.links);
      return sandbox;
    } catch (error) {
      await gateway?.close();
      await removeFolder(folders.root);
      throw error;
    }
  }

  /** A path, or a text with paths, as programs are told it. All that `start` is given goes through this. */
  readonly inside = (text: string): string => {
    const { fixedRoot } = this.#started;
    return this.#started.translate?.(text) ?? (fixedRoot ? text.replaceAll(this.root, fixedRoot) : text);
  };

  /** Starts a program, in the workspace unless `cwd` is given. `env` is added to the sandbox's own. */
  start(argv: string[], env: Environment = {}, options: StartOptions = {}): Child {
    const { readable = [], cwd = this.workspace, account, nests, frozen = [], overlays = [] } = options;
    const masks = loginMasks(this, options, this.#policy.needs.loginReaders);
    const binds = [
      ...frozenFolders(this, frozen),
      ...this.#binds,
      ...readable.map((source) => ({ source, hidden: [] })),
      ...masks,
      ...overlays,
    ];
    const own = account === undefined ? this.variables : this.#policy.env;
    const variables = mapStrings<Environment>(this.variablesWith(env, own), this.inside);
    variables[MARKER] = this.root;
    const launch = { argv: argv.map(this.inside), cwd: this.inside(cwd), env: variables, nests };
    const started = this.#started.spawn?.(launch, account) ?? start(this.#started.wrap(launch, binds));
    const child: Child = { ...started, write: (text) => started.write(this.inside(text)) };
    this.#children.push(child);
    if (child.pid !== undefined) this.#origin ??= { pid: child.pid, at: performance.now() };
    return child;
  }

  /** Runs a line of shell to its end. With `merged`, stderr is mixed into stdout as a terminal would. */
  shell(
    line: string,
    options: FinishOptions & { merged?: boolean; env?: Environment; account?: string } = {},
  ): Promise<Finished> {
    const script = options.merged ? `exec 2>&1; ${line}` : line;
    const argv = this.isContainer ? ["/bin/bash", "-c", script] : shellArgv(script, this.#policy.env);
    return finish(this.start(argv, options.env, { account: options.account }), options);
  }

  /** All that a program has which is started with `env`. The proxy of a network limit outranks any other. */
  variablesWith(env: Environment, own = this.variables): Environment {
    return Object.assign({}, own, env, this.#gateway?.variables);
  }

  /** What its programs are given. */
  get variables(): Environment {
    // Programs that a case brings come last, so that they replace none of the machine's.
    const brought = join(this.root, ".bin");
    const path = existsSync(brought) && { PATH: `${this.#policy.env.PATH}${delimiter}${brought}` };
    return Object.assign({}, this.#policy.env, path, privateVariables(this));
  }

  /** The folders that come before the machine's on PATH, such as that of stubs. */
  get prependedFolders(): string[] {
    const machines = searchPath(this.#firstPolicy.env);
    return searchPath(this.#policy.env).filter((folder) => !machines.includes(folder));
  }

  /** Its variables, less those folders that the trial can fill. With these, none of its programs is taken for the machine's. */
  get trustedVariables(): Environment {
    const theirs = this.prependedFolders.filter((folder) => !isInside(guardFolder(this), folder));
    const kept = searchPath(this.variables).filter((folder) => !theirs.includes(folder));
    return { ...this.variables, PATH: kept.join(delimiter) };
  }

  /** Whether its programs use this machine's own file system, and not a copy or a share of it. */
  get isOnThisSystem(): boolean {
    return this.#policy.mode === "os" || this.#policy.mode === "dir";
  }

  /** The digest of its container's image. */
  get image(): string | undefined {
    return this.#policy.image;
  }

  get isContainer(): boolean {
    return this.#policy.mode === "container";
  }

  /** Lets its programs reach a port of this machine's loopback, whatever the limit. */
  expose(port: number): void {
    this.#gateway?.expose(port);
  }

  /** The hosts that a network limit let through or refused, since the last call. */
  takeNetworkEvents(): EventOf<"network">[] {
    return this.#gateway?.takeEvents() ?? [];
  }

  get hasNetworkLimit(): boolean {
    return this.#gateway !== undefined;
  }

  get isConfined(): boolean {
    return this.#policy.mode !== "dir";
  }

  get mode(): SandboxMode {
    return this.#policy.mode;
  }

  /** The files and folders of the agent's login, which its other programs find empty. */
  get logins(): string[] {
    return this.#policy.logins.filter(existsSync);
  }

  /** The links to them in the fresh HOME, or the copies that the agent has put there. */
  get loginLinks(): string[] {
    const { mode, needs } = this.#policy;
    return mode === "os" ? (needs.loginLinks ?? []).map((path) => join(this.home, path)) : [];
  }

  /** The login's files as the user's settings spell them, which may be through links. */
  get loginNames(): string[] {
    return this.#policy.needs.logins ?? [];
  }

  /** Whether any of the login's files is within its reach, in whatever mode. */
  get hasLoginFiles(): boolean {
    return this.loginNames.some(existsSync);
  }

  get canBind(): boolean {
    return this.#policy.canBind;
  }

  /** Lets programs that start from now on read a file or folder. Where it cannot be bound at `at`, it is linked there. */
  mount(bind: Bind): void {
    const { source, at } = bind;
    this.#binds.push(bind);
    if (at === undefined) return;
    clearWay(this, at);
    if (!this.canBind) link(this.inside(source), at);
    else if (isDirectory(source)) mkdirSync(at);
    else writeFileSync(at, "");
  }

  prependToPath(folder: string): void {
    const { env } = this.#policy;
    this.#policy = { ...this.#policy, env: { ...env, PATH: [folder, env.PATH].join(delimiter) } };
  }

  /** Takes off PATH all that was put before it, such as stubs. */
  restorePath(): void {
    this.#policy = this.#firstPolicy;
  }

  /**
   * Agents look in parent folders for skills and instructions, up to the nearest repository. If there
   * are any to find, this makes one here. An agent then tells its model that it works in a repository,
   * so git is set to agree. Returns the variables for that.
   */
  barAncestors(): Environment {
    const isSeen = (folder: string): boolean => !this.#policy.hidden.some((hidden) => isInside(hidden, folder));
    const hasLeak = (folder: string): boolean => AGENT_FILES.some((name) => existsSync(join(folder, name)));
    if (
      existsSync(join(this.workspace, ".git")) ||
      !lineage(dirname(this.inside(this.root)))
        .filter(isSeen)
        .some(hasLeak)
    )
      return {};
    const git = join(this.root, ".git");
    writeFileSync(clearWay(this, join(git, "HEAD")), "ref: refs/heads/main\n");
    const config = "[core]\n\trepositoryformatversion = 0\n\tbare = false\n\tworktree = ../workspace\n";
    writeFileSync(clearWay(this, join(git, "config")), config);
    for (const folder of ["objects", "refs"]) mkdirSync(clearWay(this, join(git, folder)));
    return { GIT_CEILING_DIRECTORIES: dirname(this.inside(this.root)) };
  }

  /** Tells every program that is running to end, without waiting. */
  interrupt(): void {
    for (const child of this.#children) child.stop();
  }

  /** Ends everything that was started here, so that the files stop changing. In a container, services only pause. */
  async stopProcesses(): Promise<void> {
    this.interrupt();
    const [children, origin] = [this.#children.splice(0), this.#origin];
    this.#origin = undefined;
    await Promise.all(children.map((child) => child.exited));
    await this.#started.pause?.();
    if (origin) await killStrays(`${MARKER}=${this.root}`, origin);
  }

  async dispose(): Promise<void> {
    await this.stopProcesses();
    await Promise.all([this.#gateway?.close(), this.#started.stop()]).finally(() => removeFolder(this.root));
  }
}

/** `preferredRoot` is used if it is free, so that absolute paths in restored files still hold. */
export function makeFolders(parent: string, preferredRoot?: string): Folders {
  const root = claim(parent, preferredRoot) ?? makeRoot(parent);
  const inner = { workspace: join(root, "workspace"), home: join(root, ".home"), tmp: join(root, ".tmp") };
  for (const folder of Object.values(inner)) mkdirSync(folder);
  return { root, ...inner };
}

function makeRoot(parent: string): string {
  // A run beside this one removes a configured parent that it finds empty.
  if (!existsSync(parent)) mkdirSync(parent, { recursive: true });
  return mkdtempSync(watchedPrefix(parent));
}

function claim(parent: string, root: string | undefined): string | undefined {
  if (root === undefined || dirname(root) !== parent || !basename(root).startsWith(FOLDER_PREFIX)) return undefined;
  try {
    mkdirSync(root, { mode: 0o700 });
    return root;
  } catch {
    return undefined;
  }
}

export async function withSandbox<T>(
  policy: SandboxPolicy,
  work: (sandbox: Sandbox) => Promise<T>,
  preferredRoot?: string,
): Promise<T> {
  const sandbox = await Sandbox.open(policy, preferredRoot);
  try {
    return await work(sandbox);
  } finally {
    await sandbox.dispose();
  }
}
