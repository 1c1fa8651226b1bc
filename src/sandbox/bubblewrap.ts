import { join } from "node:path";
import { statOf } from "../system/files.js";
import { realPath } from "../system/paths.js";
import { mergeAccess, orderRules, type Rule } from "./access.js";
import { type Bind, type Confinement, guardFolder } from "./confinement.js";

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
    const wanted = orderRules(mergeAccess(access, { hidden: SHARED_FOLDERS, readable: NEEDED_FROM_RUN }));
    // A path may come or go during a run.
    const rules = (): Rule[] => wanted.filter((rule) => rule.path !== "/tmp" && statOf(rule.path));
    // Only once everything inside them is mounted can the masks be sealed.
    const seal = ({ path, mode }: Rule): string[] =>
      mode === "hidden" && statOf(path)?.isDirectory() ? ["--remount-ro", path] : [];
    return ({ root, home, tmp }, cwd, binds, nests) => [
      ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--bind", tmp, "/tmp"],
      ...rules().flatMap(mount),
      ...binds.filter(({ at }) => at === undefined).flatMap(bind),
      // A mask of the inner sandbox would have to be at both places.
      ...(nests ? [FIXED_ROOT] : [root, FIXED_ROOT]).flatMap((place) => [
        ...["--bind", root, place],
        ...[{ source: guardFolder({ home }), at: guardFolder({ home }), hidden: [] }, ...binds].flatMap((inner) =>
          inner.at === undefined ? [] : bind({ ...inner, at: inner.at.replace(root, place) }),
        ),
      ]),
      ...rules().flatMap(seal),
      ...["--unshare-pid", "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL"],
      // Root needs this one to make a user namespace. It gives no access to any file.
      ...(nests && process.getuid?.() === 0 ? ["--cap-add", "CAP_SETFCAP"] : []),
      ...["--chdir", cwd, "--"],
    ];
  },
};

function mount({ path, mode }: Rule): string[] {
  if (mode === "writable") return ["--bind", path, path];
  if (mode !== "readable") {
    return statOf(path)?.isDirectory() ? ["--tmpfs", path] : ["--ro-bind", "/dev/null", path];
  }
  // With one mount for each file, a mask holds by every name, and a program finds its parts from where it really is.
  const real = realPath(path);
  return real === path ? ["--ro-bind", path, path] : ["--symlink", real, path];
}

function bind({ source, at = source, hidden }: Bind): string[] {
  const masks = hidden.flatMap((inner) => {
    const stats = statOf(join(source, inner));
    if (!stats) return [];
    return stats.isDirectory() ? ["--tmpfs", join(at, inner)] : ["--ro-bind", "/dev/null", join(at, inner)];
  });
  return ["--ro-bind", source, at, ...masks];
}
