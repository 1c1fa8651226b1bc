import { dirname, join, relative } from "node:path";
import { statOf } from "../system/files.js";
import { isLink } from "../system/links.js";
import { isInside, lineage, realPath } from "../system/paths.js";
import { hiddenLinks, mergeAccess, orderRules, type Rule } from "./access.js";
import { AGENT_FOLDER, type Bind, type Confinement, guardFolder } from "./confinement.js";

/** Other trials' folders and the machine's sockets live in these. */
const SHARED_FOLDERS = ["/tmp", "/var/tmp", "/run"];
/** Name resolution, and NixOS's programs, are under `/run` too. */
const NEEDED_FROM_RUN = ["/etc/resolv.conf", "/run/current-system"];

/** Agents put their folder early in the prompt, and providers bill less for a start that they have seen before. */
const FIXED_ROOT = "/tmp/work";

export const bubblewrap: Confinement = {
  program: "bwrap",
  installHint: 'Install bubblewrap ("sudo apt-get install bubblewrap") and allow unprivileged user namespaces',
  sharedFolders: SHARED_FOLDERS,
  canBind: true,
  offline: ["--unshare-net"],
  fixedRoot: FIXED_ROOT,

  prepare(access) {
    const all = mergeAccess(access, { hidden: SHARED_FOLDERS, readable: NEEDED_FROM_RUN });
    const wanted = orderRules(all);
    const links = hiddenLinks(all, wanted);
    // A path may come or go during a run.
    const rules = (): Rule[] => wanted.filter((rule) => rule.path !== "/tmp" && statOf(rule.path));
    // Only once everything inside them is mounted can the masks be sealed.
    const seal = ({ path, mode }: Rule, binds: Bind[]): string[] =>
      mode === "hidden" && statOf(path)?.isDirectory() && !isCovered(path, binds) ? ["--remount-ro", path] : [];
    return ({ root, home, tmp }, cwd, binds, nests) => [
      ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--bind", tmp, "/tmp"],
      ...(nests ? ["--tmpfs", AGENT_FOLDER] : []),
      ...rules().flatMap(mount),
      ...links.flatMap((path) => remake(path, tmp)),
      ...binds.filter(({ at }) => at === undefined).flatMap(bind),
      // A mask of the inner sandbox would have to be at both places.
      ...(nests ? [FIXED_ROOT] : [root, FIXED_ROOT]).flatMap((place) => [
        ...["--bind", root, place],
        ...pins(root, binds, guardFolder({ home }).replace(root, place)),
        ...[readOnly(guardFolder({ home })), ...binds].flatMap((inner) =>
          inner.at === undefined ? [] : bind({ ...inner, at: inner.at.replace(root, place) }),
        ),
      ]),
      ...rules().flatMap((rule) => seal(rule, binds)),
      ...["--unshare-pid", "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL"],
      // Root needs this one to make a user namespace. It gives no access to any file.
      ...(nests && process.getuid?.() === 0 ? ["--cap-add", "CAP_SETFCAP"] : []),
      ...["--chdir", cwd, "--"],
    ];
  },
};

/**
 * Linux refuses to move a folder that has a mount on it anywhere in the sandbox. In its own place, that mount would also stop
 * a file from being moved in or out. So it is made in a second view of the root, at `under`, which a later mount covers.
 */
function pins(root: string, binds: Bind[], under: string): string[] {
  const above = binds.flatMap(({ source, isPinned }) => (isPinned ? lineage(dirname(source)) : []));
  const folders = [...new Set(above)].filter((path) => isInside(root, path)).sort();
  return folders.flatMap((folder) => ["--bind", folder, join(under, relative(root, folder))]);
}

/** Whether a folder above it is shown empty, so that it is no longer there. */
function isCovered(path: string, binds: Bind[]): boolean {
  return binds.some(({ source, at = source, hidden }) =>
    hidden.some((inner) => isInside(join(at, inner), dirname(path))),
  );
}

function readOnly(folder: string): Bind {
  return { source: folder, at: folder, hidden: [] };
}

function mount({ path, mode }: Rule): string[] {
  if (mode === "writable") return ["--bind", path, path];
  if (mode === "readable") return ["--ro-bind", path, path];
  return statOf(path)?.isDirectory() ? ["--tmpfs", path] : ["--ro-bind", "/dev/null", path];
}

/**
 * A link stays a link, so that each file has one mount and a mask holds by every name. One below `/tmp` is left in the trial's own by
 * its first program, and bubblewrap 0.8 refuses to make it again.
 */
function remake(link: string, tmp: string): string[] {
  const isLeft = isInside("/tmp", link) && isLink(join(tmp, relative("/tmp", link)));
  return isLeft ? [] : ["--symlink", realPath(link), link];
}

function bind({ source, at = source, hidden }: Bind): string[] {
  const masks = hidden.flatMap((inner) => {
    const stats = statOf(join(source, inner));
    if (!stats) return [];
    return stats.isDirectory() ? ["--tmpfs", join(at, inner)] : ["--ro-bind", "/dev/null", join(at, inner)];
  });
  return ["--ro-bind", source, at, ...masks];
}
