import { existsSync, mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { basename, dirname, join, posix } from "node:path";
import { type ContainerSpec, fillVariables } from "../../core/container.js";
import type { Hash } from "../../core/hash.js";
import { escapePattern } from "../../core/pattern.js";
import { INSTALLED } from "../../core/world.js";
import type { BlobStore } from "../../store/blobs.js";
import { removeFolder } from "../../system/files.js";
import { builtFile } from "../../system/package.js";
import { pickVariables } from "../../system/programs.js";
import type { Bind, Folders } from "../confinement.js";
import type { StartedSandbox } from "../driver.js";
import { CERTIFICATE_VARIABLES, PROXY_VARIABLES } from "../environment.js";
import type { Gateway } from "../network/gateway.js";
import { restoreTree } from "../restore.js";
import type { SandboxPolicy } from "../sandbox.js";
import { watchedPrefix } from "../watchdog.js";
import { CONFINING, ContainerFault, type Engine, findEngine } from "./engine.js";
import { type Image, type ImageHost, obtainImage } from "./images.js";
import { bindArguments, innerPath, maskedArguments } from "./mounts.js";
import { NODE, type Preparation, REVISION, ROOT, SUPERVISOR, TOOLS } from "./protocol.js";
import { Session } from "./session.js";
import { type Toolkit, toolkitFor } from "./toolkit.js";

const MEMORY_MB = 4096;
const PROCESSES = 4096;
const USUAL_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/** What one trial's container is to have and to lack. */
export interface ContainerWish {
  spec: ContainerSpec;
  /** A container's mounts are fixed when it starts. */
  binds: Bind[];
  /** The skills whose copies in the image are removed or, with `revision`, given those files. */
  skills: string[];
  revision?: Hash;
}

interface Recipe extends ContainerWish {
  engine: Engine;
  image: Image;
  toolkit: Toolkit;
  workdir: string | undefined;
  writable: string[];
  blobs: BlobStore;
}

/** The same policy, for a container. Rejects with a `ContainerFault`. */
export async function inContainer(
  policy: SandboxPolicy,
  wish: ContainerWish,
  lent: Pick<ImageHost, "blobs" | "signal">,
): Promise<SandboxPolicy> {
  const { spec } = wish;
  const { settings, needs, parent } = policy;
  const passed = pickVariables(settings.env, settings.variables);
  const own = fillVariables(spec.env, passed);
  const [missing] = own.missing;
  if (missing) throw new ContainerFault(`the container needs the variable ${missing}; pass --env ${missing}`);

  const host = { ...lent, env: settings.env, parent, engine: await findEngine(settings.env) };
  const image = await obtainImage(spec, host);
  const stated = spec.workdir === true ? image.workdir : spec.workdir;
  const folder = stated && posix.resolve(stated);
  const workdir = folder === "/" ? undefined : folder;
  const toolkit = await toolkitFor(image, { ...spec, workdir }, needs, [...policy.hidden, ...settings.hidden], host);

  const certificates = Object.entries(pickVariables(settings.env, CERTIFICATE_VARIABLES))
    .filter(([, source]) => existsSync(source))
    .map(([name, source]) => ({ name, source, at: `${TOOLS}/certificates/${name}` }));
  const mounts = [
    ...toolkit.mounts,
    ...certificates.flatMap(({ source, at }) => bindArguments(source, at, "readable")),
  ];
  const readable = (needs.readable ?? []).map((source) => ({
    source,
    // A login's folder holds the user's settings and conversations too.
    hidden: (needs.hidden ?? []).filter((path) => dirname(path) === source).map((path) => basename(path)),
  }));
  const recipe = {
    ...wish,
    binds: [...new Map([...readable, ...wish.binds].map((bind) => [bind.source, bind])).values()],
    writable: needs.writable ?? [],
    toolkit: { ...toolkit, mounts },
    engine: host.engine,
    blobs: lent.blobs,
    image,
    workdir,
  };
  return {
    ...policy,
    mode: "container",
    image: image.id,
    home: undefined,
    canBind: false,
    canLimitNetwork: true,
    // No folder above the private one is this machine's.
    hidden: ["/"],
    env: {
      ...pickVariables(settings.env, [...PROXY_VARIABLES, "TZ"]),
      ...Object.fromEntries(certificates.map(({ name, at }) => [name, at])),
      ...own.env,
      ...passed,
      PATH: `${own.env.PATH ?? image.env.PATH ?? USUAL_PATH}:${TOOLS}/bin`,
    },
    start: (folders, gateway) => startContainer(recipe, folders, gateway, parent),
  };
}

async function startContainer(
  recipe: Recipe,
  folders: Folders,
  gateway: Gateway | undefined,
  parent: string,
): Promise<StartedSandbox> {
  const { spec, engine, image, toolkit, workdir } = recipe;
  if (recipe.revision)
    restoreTree(
      recipe.blobs,
      recipe.blobs.readTree(recipe.revision),
      folders,
      join(folders.root, posix.relative(ROOT, REVISION)),
    );
  const hasMasks = recipe.binds.some(({ hidden }) => hidden.length > 0);
  const empty = hasMasks ? mkdtempSync(watchedPrefix(parent)) : undefined;
  const args = [...limitsOf(recipe, gateway), ...mountsOf(recipe, folders, empty), ...commandOf(recipe)];
  const session = new Session(engine, basename(folders.root), args, gateway);
  const stop = (): Promise<void> => session.stop().finally(() => empty && removeFolder(empty));
  await session.ready().catch(async (error: unknown) => {
    await stop();
    throw error;
  });
  const user = spec.user ?? image.user;
  if (spec.startsEntrypoint && image.entrypoint.length > 0) {
    const argv = [...image.entrypoint, "sh", "-c", "sleep infinity"];
    const service = ["/bin/sh", "-c", '"$@" >/dev/null 2>&1 &', "sh", ...argv];
    await session.start({ argv: service, cwd: image.workdir, env: gateway?.variables ?? {}, user: image.user }).exited;
  }
  const places = new Map([
    ...toolkit.paths,
    [folders.root, ROOT],
    ...(workdir ? [[folders.workspace, workdir] as const] : []),
  ]);
  for (const path of [...recipe.binds.map(({ source }) => source), ...recipe.writable])
    places.set(path, innerPath(path));
  return {
    translate: translator(places),
    wrap: (launch) => launch,
    spawn: ({ argv, cwd, env }, account) =>
      session.start({
        argv: toolkit.scripts.has(argv[0] ?? "") ? [NODE, ...argv] : argv,
        cwd,
        // Windows separates the folders of PATH in its own way.
        env: { ...env, PATH: env.PATH?.replaceAll(";", ":") },
        user: account === undefined ? user : account || image.user,
      }),
    pause: () => session.pause(),
    stop,
  };
}

function limitsOf({ spec, engine }: Recipe, gateway: Gateway | undefined): string[] {
  const memory = `${spec.memoryMb ?? MEMORY_MB}m`;
  return [
    ...CONFINING,
    ...engine.limits,
    ...["--memory", memory, "--memory-swap", memory, "--pids-limit", String(spec.processes ?? PROCESSES)],
    ...(spec.cpus && spec.cpus < availableParallelism() ? ["--cpus", String(spec.cpus)] : []),
    ...(gateway?.rule.allowed ? ["--network", "none"] : []),
  ];
}

/** `empty` is a folder for what covers hidden files. */
function mountsOf({ toolkit, binds, writable, workdir }: Recipe, folders: Folders, empty = ""): string[] {
  const masks = { file: join(empty, "file"), folder: join(empty, "folder") };
  if (empty) {
    writeFileSync(masks.file, "");
    mkdirSync(masks.folder);
  }
  const installed = join(folders.workspace, INSTALLED);
  // Links lead from the workspace to the folder beside it, so that must be beside the working folder too.
  if (workdir) mkdirSync(installed);
  return [
    ...toolkit.mounts,
    ...bindArguments(builtFile("supervisor.mjs"), SUPERVISOR, "readable"),
    ...binds
      .filter(({ source }) => existsSync(source) && !writable.includes(source))
      .flatMap((bind) => maskedArguments(bind, masks)),
    ...[...new Set(writable)].filter(existsSync).flatMap((path) => bindArguments(path, innerPath(path), "writable")),
    ...bindArguments(folders.root, ROOT, "writable"),
    ...(workdir ? bindArguments(folders.workspace, workdir, "writable") : []),
    ...(workdir ? bindArguments(installed, posix.join(workdir, INSTALLED), "writable") : []),
  ];
}

/** The shell is the first process, because it collects the orphans that Node would leave as zombies. */
function commandOf({ toolkit, skills, binds }: Recipe): string[] {
  const mounts = [`${TOOLS}/host`, `${TOOLS}/certificates`, ...binds.map(({ source }) => innerPath(source))];
  const preparation: Preparation = { skills, mounts };
  const supervisor = [NODE, SUPERVISOR, JSON.stringify(preparation)];
  return [
    "--user",
    "0",
    "--workdir",
    "/",
    "--entrypoint",
    "/bin/sh",
    toolkit.image,
    "-c",
    '"$@"; exit',
    "sh",
    ...supervisor,
  ];
}

/** Replaces whole paths, and the starts of longer ones. On Windows they may also be written as JSON. */
export function translator(places: Map<string, string>): (text: string) => string {
  // What is translated already stays as it is.
  const settled = [...places.values()].map((inner) => [inner, inner] as const);
  const spellings = new Map(
    [...settled, ...places].flatMap(([path, inner]) =>
      [path, path.replaceAll("\\", "\\\\")].map((text) => [text, inner] as const),
    ),
  );
  const paths = [...spellings.keys()].sort((a, b) => b.length - a.length).map(escapePattern);
  const rest = [...places.keys()].some((path) => path.includes("\\")) ? "((?:\\\\{1,2}[\\w.-]+)*)" : "()";
  const pattern = new RegExp(`(${paths.join("|")})(?![\\w-])${rest}`, "g");
  return (text) =>
    text.replace(pattern, (_whole, path: string, tail: string) => spellings.get(path) + tail.replace(/\\+/g, "/"));
}
