import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { deepMerge } from "../core/json.js";
import type { Project } from "./project.js";
import type { Config, DISCOVERY_KINDS, EXTRA_FRAMEWORKS, STATIC_FRAMEWORKS } from "./schema.js";
import { isZotoHome, movedFromFirstHome } from "./zoto.js";

export type DiscoveryKind = (typeof DISCOVERY_KINDS)[number];
export type StaticFramework = (typeof STATIC_FRAMEWORKS)[number];
export type Framework = StaticFramework | (typeof EXTRA_FRAMEWORKS)[number];

/** The lifecycle's settings, where the config has none. They are zoto's, so that one file serves both tools. */
export const DEFAULTS = {
  hostLayout: "plugin" as "plugin" | "ejected",
  evalsDir: "evals",
  discoveryTargets: ["skill", "command", "agent", "hook"] as DiscoveryKind[],
  static: { framework: "pytest" as StaticFramework },
  llm: { runtime: "tsx" as "tsx" | "node" },
  manualChecklists: { enabled: false },
  additionalAutomation: [] as Framework[],
  ignore: [] as string[],
  analyser: { concurrency: 4, maxCallsPerInvocation: 50 },
  runs: { retention: 30 },
  update: {
    criticalChangeRules: {
      addedTargetWithoutCoverage: true,
      removedTargetWithActiveCases: true,
      skillFrontmatterChange: true,
      publicSurfaceChange: true,
      promptTemplateChange: true,
    },
    preserveUserAuthoredCases: true,
    writeMetaMarker: true,
    manifestPath: "manifest.yml",
    historyPath: "manifest.history.yml",
    rediscoverWithSameDefaults: true,
    checkExitCodeOnCriticalDrift: 2,
    failOnNoAnalyserInCI: false,
  },
};

export type EffectiveConfig = typeof DEFAULTS;

/** The config over the defaults, as in `withDefaults(project.config).runs.retention`. */
export function withDefaults(config: Config): EffectiveConfig {
  return deepMerge(DEFAULTS, config) as EffectiveConfig;
}

/**
 * `evalsDir` starts at the repository, or at the home when ejected. A folder that exists only in
 * the other place is still found, so that changing the layout moves nothing.
 */
export function evalsFolder({ root, home, config }: Project): string {
  const [first, second] = config.hostLayout === "ejected" ? [home, root] : [root, home];
  return firstExisting(config.evalsDir ?? DEFAULTS.evalsDir, first, second);
}

export function manifestFile({ root, home, config }: Project, key: "manifestPath" | "historyPath"): string {
  const path = config.update?.[key] ?? DEFAULTS.update[key];
  const moved = movedFromFirstHome(root, home, path);
  if (moved) return moved;
  if (/(^|\/)\.(zoto|skilltrial)\//.test(path)) return resolve(root, path);
  // Many tools have a manifest.yml at the root. Only zoto ever put its own there.
  return path === DEFAULTS.update[key] && !isZotoHome({ home }) ? join(home, path) : firstExisting(path, home, root);
}

function firstExisting(path: string, first: string, second: string): string {
  return [first, second].map((base) => resolve(base, path)).find(existsSync) ?? resolve(first, path);
}
