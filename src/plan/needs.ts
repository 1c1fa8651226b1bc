import type { Project } from "../config/project.js";
import type { Diagnostic } from "../core/diagnostic.js";
import type { McpMode } from "../core/mcp.js";
import { mayStart, mergeServers } from "../core/mcp.js";
import { withoutCredentials } from "../core/network.js";
import type { Case } from "../core/suite.js";
import { trialVariables } from "../sandbox/environment.js";
import { unmet } from "../suite/read/setup.js";
import { pathsOfServer } from "../target/servers.js";
import type { Library, WorldRequest } from "../world/contents.js";
import { NeedFinder, withoutRepeats } from "../world/needs/finder.js";
import type { SelectedCase, SelectedTarget } from "./selection.js";
import type { Settings } from "./settings.js";

/** Says what each case will lack. One that cannot work without it is not started. */
export function withNeeds(
  targets: SelectedTarget[],
  finder: NeedFinder,
): { targets: SelectedTarget[]; diagnostics: Diagnostic[] } {
  const marked = targets.map((selected) => {
    const { target } = selected;
    const cases = selected.cases.map((testCase): SelectedCase => {
      if (testCase.invalid || testCase.skipped) return testCase;
      const needs = finder.of(target, testCase);
      if (needs.length === 0) return testCase;

      const vital = needs.find(({ isVital }) => isVital);
      return { ...testCase, needs, ...unmet(vital && `it needs ${vital.what}. ${vital.fix}`) };
    });
    return { ...selected, cases };
  });
  return {
    targets: marked,
    diagnostics: withoutRepeats(targets.flatMap(({ target, cases }) => finder.diagnose(target, cases))),
  };
}

export function needFinder(
  library: Library,
  { config }: Project,
  { mcp, env, variables, queue }: Settings,
): NeedFinder {
  return new NeedFinder(library, {
    mcp,
    install: config.install,
    env: queue ? undefined : trialVariables(env, variables),
  });
}

export function requestOf({ kind, install, staging }: Case, { config }: Project): WorldRequest {
  const serverPaths = staging?.mcp?.flatMap(({ live }) => pathsOfServer(live));
  return {
    install: install ?? config.install,
    hasRivals: kind === "trigger",
    serverPaths: serverPaths?.length ? serverPaths : undefined,
  };
}

/** The servers that `--mcp live` lets start, each with its command or address, for the user to agree to. */
export function liveServersOf(targets: SelectedTarget[], library: Library, project: Project, mode: McpMode): string[] {
  if (mode === "mock") return [];
  const servers = targets.flatMap(({ target, cases }) =>
    cases.flatMap((testCase) => {
      const { install } = requestOf(testCase, project);
      const choice = library.choose(target, install);
      return mergeServers(choice ? library.serversOf(choice, install) : [], testCase.staging?.mcp ?? [], mode);
    }),
  );
  const lines = servers.flatMap(({ name, live, mock }) => {
    if (!live || mayStart(live, "mock") || (mock && mock.otherwise !== "live")) return [];
    return `${name} (${"url" in live ? withoutCredentials(live.url).replace(/\?.*/, "") : [live.command, ...live.args].join(" ")})`;
  });
  return [...new Set(lines)];
}

/** Whether the judge's model plays a server or the user for the case. */
export function improvises({ staging }: Case): boolean {
  return !!(staging?.user ?? staging?.mcp?.some(({ mock }) => mock?.tools.some((tool) => tool.improvised)));
}
