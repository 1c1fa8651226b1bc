// Tells a failure that comes of what the trial left out from one that is the target's own.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, posix } from "node:path";
import { subjectOf } from "../core/event.js";
import { asString } from "../core/json.js";
import { parseMcpName } from "../core/mcp.js";
import type { Grade } from "../core/outcome.js";
import type { Target } from "../core/target.js";
import type { World } from "../core/world.js";
import { INSTALLED } from "../core/world.js";
import type { Observation } from "../evidence/observation.js";
import { entriesOf, isDirectory } from "../system/files.js";
import { isWithin } from "../system/paths.js";
import type { Library } from "../world/contents.js";
import { explainWithholding, NOT_FOUND } from "../world/needs/files.js";
import type { Need } from "../world/needs/finder.js";
import { isScript } from "../world/references.js";
import type { Grading } from "./grade.js";

const MISSING = new RegExp(`${NOT_FOUND}|read-only file system|EROFS`, "i");
/** How a line says which path is missing: after those words, or else before them. */
const MISSING_PATH = [
  /(?:find module|cannot open|such file or directory(?::|, \w+)) '?([^\s']+)/i,
  /([^\s'"]+)['"]?: (?:\[Errno 2\] )?(?:No such file|not found|File does not exist)/i,
];
const MAKES_WORKTREE = /^EnterWorktree|\bworktree add\b|"isolation":"worktree"/;
const PATH = /[\p{L}\p{N}_@.+~/-]*[./][\p{L}\p{N}_@.+/-]*[\p{L}\p{N}_]/gu;

/** What a trial was given, and what its author has. */
export interface Provision {
  library: Library;
  target: Target;
  world: World;
  needs: Need[];
}

/** Turns the failures of a trial into errors, if it reached for something that the author has and it was not given. */
export async function errorIfWithheld(grading: Grading, seen: Observation, provision: Provision): Promise<Grading> {
  const { ending } = seen.evidence;
  if (ending.status === "setup-failed" || !grading.grades.some(({ outcome }) => outcome === "fail")) return grading;
  const found = await findWithheld(seen, provision);
  if (!found) return grading;
  const error: Grade = { outcome: "error", reason: `the trial lacked ${found.what}. ${found.fix}`, step: found.step };
  const grades = grading.grades.map((grade) => (grade.outcome === "fail" ? { id: grade.id, ...error } : grade));
  return { ...grading, grades, reason: error.reason };
}

type Lack = Pick<Need, "what" | "fix">;

async function findWithheld(seen: Observation, provision: Provision): Promise<(Lack & { step: number }) | undefined> {
  const signs = provision.needs.flatMap((need) => (need.sign ? [{ need, sign: new RegExp(need.sign, "i") }] : []));
  const paths = new Map<string, string>();
  let hasWorktree = seen.worktrees.all.length > 0;
  for await (const event of seen.events()) {
    const lines: string[] = [];
    if (event.type === "tool_call") {
      // An agent's own tool may not repeat the path that it could not find.
      paths.set(event.id, asString(event.input.file_path) ?? asString(event.input.path) ?? "");
      // One that was removed is in no snapshot.
      hasWorktree ||= MAKES_WORKTREE.test(event.tool + JSON.stringify(event.input));
      if (event.tool === "ToolSearch" || parseMcpName(event.tool)) lines.push(`${event.tool} ${subjectOf(event)}`);
    } else if (event.type === "tool_result") {
      const path = event.is_error ? paths.get(event.id) : "";
      lines.push(...(path ? [`${path}: ${event.output.split(/\.\s|\n/, 1)[0]}`] : event.output.split("\n")));
      paths.delete(event.id);
    } else if (event.type === "text" || event.type === "stderr") lines.push(...event.text.split("\n"));

    for (const whole of lines) {
      const line = whole.slice(0, 1000);
      // The text of a skill names its servers too, so only what the agent itself says or calls counts for those.
      const need = signs.find(
        ({ need, sign }) => (need.code !== "missing-server" || event.type !== "tool_result") && sign.test(line),
      )?.need;
      const lack =
        need ?? lackShownBy(line, seen, provision) ?? (hasWorktree ? inWorktree(line, seen, provision) : undefined);
      if (lack) return { what: lack.what, fix: lack.fix, step: event.step };
    }
  }
  return undefined;
}

function lackShownBy(line: string, seen: Observation, provision: Provision): Lack | undefined {
  const module = /No module named '(\w+)/.exec(line)?.[1];
  if (module) return userPackage(module);
  if (!MISSING.test(line)) return undefined;
  const written = line.match(PATH) ?? [];
  if (/read-only|EROFS/i.test(line)) {
    const mount = seen.evidence.mounts?.find(
      ({ at }) => at && written.some((path) => isWithin(at, seen.realPath(path))),
    );
    const fix =
      "Have the target write to the workspace or the temp folder, as its users' installed copy may be read-only too.";
    return mount && { what: `leave to write in ${posix.basename(mount.at ?? "")}, which is mounted read-only`, fix };
  }
  return written.map((path) => inHome(path, seen, provision) ?? inRepository(path, seen, provision)).find(Boolean);
}

/** A project commits its own skills and instructions, so its worktrees have them. In a trial, git ignores them. */
function inWorktree(line: string, seen: Observation, { library, target }: Provision): Lack | undefined {
  const written = MISSING_PATH.map((pattern) => pattern.exec(line)?.[1]).find(Boolean);
  if (written === undefined) return undefined;
  const [own] = library.choose(target, undefined)?.parts ?? [];
  const { installed, given = [] } = seen.evidence;
  const place = [...installed, ...given].find((each) => `/${written}/`.includes(`/${each}/`));
  if (!own?.project || own.plugin || place === undefined) return undefined;
  const path = written.slice(written.lastIndexOf(place));
  if (!seen.wasGiven(path) || (isAbsolute(written) && seen.wasGiven(written))) return undefined;
  return {
    what: `${path} in the git worktree that the agent had made, since a trial does not commit it`,
    fix: "Have the target reach it from the skill's own folder or from the main work tree.",
  };
}

/** A trial has a fresh HOME. Only a path that the target names counts, since programs look there for all sorts of settings. */
function inHome(written: string, seen: Observation, { library, target, world }: Provision): Lack | undefined {
  const path = /^(?:~|\.\.\/\.home)\/(.+)/.exec(written.startsWith("~") ? written : seen.relativePath(written))?.[1];
  if (path === undefined || !existsSync(join(homedir(), path))) return undefined;
  if (world.mounts.some(({ homePath }) => homePath !== undefined && isWithin(homePath, path))) return undefined;
  const texts = library.choose(target, undefined)?.involved.flatMap((part) => {
    const { items, prose } = library.filesOf(part);
    return [prose, ...[...items.keys()].filter(isScript).map((file) => library.repository.checkout.textOf(file))];
  });
  const name = path.replace(/^\.(config|local\/share)\//, "").split("/")[0] ?? path;
  if (!texts?.some((text) => text.includes(name))) return undefined;
  return { what: `~/${path}, which is in your home`, fix: `Pass --mount ~/${path}.` };
}

function inRepository(written: string, seen: Observation, { library, target, world }: Provision): Lack | undefined {
  const { checkout, answers } = library.repository;
  const relative = seen.relativePath(written);
  const skills = world.installs.filter(({ kind }) => kind === "skill");
  const [own] = library.choose(target, undefined)?.parts ?? [];
  const isInstalled = (path: string): boolean => skills.some((skill) => skill.path === path);

  // Each is a path of the repository, with the path at which a trial that has it would.
  const candidates: [path: string, place: string][] = [];
  const real = seen.realPath(written);
  if (isWithin(INSTALLED, real)) candidates.push([posix.relative(INSTALLED, real), real]);
  const placed = skills.flatMap((skill) =>
    seen.evidence.installed
      .filter((folder) => folder.endsWith(`/${skill.name}`) || folder === posix.join(INSTALLED, skill.path))
      .map((place) => ({ skill, place })),
  );
  for (const { skill, place } of placed) {
    const isNear = skill === skills[0] && isWithin(posix.join(place, "../.."), relative) && !place.startsWith("..");
    if (isWithin(place, relative) || isNear)
      candidates.push([
        posix.join(skill.path, posix.relative(`/root/workspace/${place}`, `/root/workspace/${relative}`)),
        relative,
      ]);
    // The agent may have changed into the skill's folder.
    if (skill.path === own?.path && !isAbsolute(written) && written.includes("/"))
      candidates.push([posix.join(skill.path, written), posix.join(seen.realPath(place), written)]);
  }
  const inProject = posix.join(own?.project?.dir ?? ".", relative);
  // The users of a project's skill work in that project, so they have all of it.
  if (own?.project && !own.plugin && !relative.startsWith("..") && checkout.entry(inProject)?.isFile())
    candidates.push([inProject, relative]);

  for (const [path, place] of candidates) {
    const isAbsentOnPurpose = own !== undefined && !isInstalled(own.path) && isWithin(own.path, path);
    if (path.startsWith("..") || isAbsentOnPurpose || !existsSync(join(checkout.root, path))) continue;
    if (answers.isAnswer(path) || seen.wasGiven(place)) continue;
    const why = answers.secrecyOf(path) ?? (checkout.isIgnored(path) ? "ignored" : undefined);
    if (why === undefined)
      return {
        what: `${path}, which the repository has`,
        fix: `Add it to "install", or link to it from ${target.path}.`,
      };
    if (why === "eval-folder" && isDirectory(join(checkout.root, path))) continue;
    const { reason, fix } = explainWithholding(why, path, library.repository);
    return { what: `${path}, ${reason}`, fix };
  }
  return undefined;
}

/** `pip install --user` puts packages in the home, which a trial does not have. */
function userPackage(module: string): Lack | undefined {
  const lib = join(homedir(), ".local/lib");
  const isThere = entriesOf(lib).some(({ name }) =>
    [module, `${module}.py`].some((file) => existsSync(join(lib, name, "site-packages", file))),
  );
  return isThere
    ? { what: `the Python package ${module}, which is in your home`, fix: "Pass --mount ~/.local/lib." }
    : undefined;
}
