import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { isInside, lineage, realPath } from "../system/paths.js";
import { type Mode, orderRules } from "./access.js";
import { type Bind, type Confinement, guardFolder } from "./confinement.js";
import { FOLDER_PREFIX } from "./watchdog.js";

// Metadata stays visible, or no path through a hidden folder could be resolved.
const CLOSED = "deny file-read-data file-write*";

const RULES: Record<Mode, string[]> = {
  hidden: [CLOSED],
  readable: ["allow file-read-data", "deny file-write*"],
  writable: ["allow file-read-data file-write*"],
  // With no mounts, a write would land in the real folder.
  scratch: [CLOSED],
};

/** Each of these would have a program outside the sandbox act for a trial, or show a trial that program's keys. */
const NO_WAY_OUT = [
  "(deny appleevent-send lsopen job-creation user-preference-write)",
  "(deny process-info* signal)",
  "(allow process-info* signal (target same-sandbox))",
];

/** macOS's `sandbox-exec`. Untested: it is used only where the probe finds that it confines. */
export const seatbelt: Confinement = {
  program: "sandbox-exec",
  installHint: "sandbox-exec ships with macOS, but cannot be used from inside another sandbox",
  sharedFolders: [],
  untested: true,

  prepare(access) {
    const rule = (mode: Mode, path: string): string[] =>
      RULES[mode].map((action) => `(${action} (subpath ${JSON.stringify(path)}))`);
    const temporary = temporaryFolders();
    const rules = orderRules({ ...access, writable: [...access.writable, ...temporary] });
    const otherTrials = temporary.map(
      (folder) => `(${CLOSED} (regex #"^${folder.replace(/[+.]/g, "[$&]")}/${FOLDER_PREFIX}"))`,
    );
    // The last rule that matches decides.
    const base = ["(version 1)", "(allow default)", ...NO_WAY_OUT, "(deny file-write*)", ...rule("writable", "/dev")];
    const profile = [...base, ...rules.flatMap(({ mode, path }) => rule(mode, path)), ...otherTrials];
    const rulesOf = ({ source, hidden, openTo = [] }: Bind): string[] => {
      const others = openTo.map((program) => ` (require-not (process-path ${JSON.stringify(program)}))`).join("");
      const hide = (path: string): string[] =>
        others ? [`(${CLOSED} (require-all (subpath ${JSON.stringify(path)})${others}))`] : rule("hidden", path);
      return [
        ...(hidden.includes("") ? [] : rule("readable", source)),
        ...hidden.flatMap((inner) => hide(join(source, inner))),
      ];
    };
    // A program that is built with Bun lists every folder above its own.
    const parentsOf = (root: string): string[] =>
      lineage(dirname(root)).map((folder) => `(allow file-read-data (literal ${JSON.stringify(folder)}))`);
    return ({ root, home }, _cwd, binds) => {
      const masks = binds.filter(({ source, hidden }) => hidden.includes("") && isInside(root, source));
      const own = [...parentsOf(root), ...rule("writable", root), ...rule("readable", guardFolder({ home }))];
      return ["-p", [...profile, ...binds.flatMap(rulesOf), ...own, ...masks.flatMap(rulesOf)].join("\n")];
    };
  },
};

/** Apple's `git` and `python3` write to the user's temp and cache folders whatever TMPDIR says, and many scripts to `/tmp`. */
function temporaryFolders(): string[] {
  const own = /^\/private\/var\/folders\/[^/]+\/[^/]+/.exec(realPath(tmpdir()))?.[0];
  return ["/private/tmp", ...(own ? [join(own, "T"), join(own, "C")] : [])];
}
