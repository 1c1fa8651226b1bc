import { resolve } from "node:path";
import { DEFAULTS, withDefaults } from "../config/defaults.js";
import { refuseBrokenGuarantees, unwrapAnswers, withoutObsolete } from "../config/guarantees.js";
import { configFile, type locateProject, type Project } from "../config/project.js";
import { configSchema } from "../config/schema.js";
import { validateConfig } from "../config/validate.js";
import { isZotoHome, ZOTO_MODEL_DEFAULTS } from "../config/zoto.js";
import type { Diagnostic } from "../core/diagnostic.js";
import { UserError } from "../core/errors.js";
import { canonicalJson } from "../core/hash.js";
import { describeIssue } from "../core/issues.js";
import { asObject, deepMerge, isObject, type JsonObject } from "../core/json.js";
import { loadCatalog } from "../suite/catalog.js";
import { type Document, parseJson, parseYaml } from "../system/document.js";
import { isDirectory } from "../system/files.js";
import { relativePosix } from "../system/paths.js";
import { type Change, changeOf, readExactly, writes } from "./changes.js";
import { rewriteSettings } from "./config-text.js";
import { evalsPath, skillsRootsOf } from "./layout.js";
import { appendHistory, type Manifest } from "./manifest.js";
import { SuiteEditor } from "./rows/suite-editor.js";
import { withInvalidate } from "./suites.js";

const ZOTO_MODELS = ["composer-2.5", "claude-opus-4-8[]", "sonnet"];
/** Nobody is asked about these, so answers that lack them do not reset them. */
const NEVER_ASKED = ["ignore", "hostLayout"];

export type Place = ReturnType<typeof locateProject>;

/** Each is a dotted key, `=` and a YAML value. */
export async function parseAssignments(assignments: string[]): Promise<JsonObject> {
  let settings: JsonObject = {};
  for (const assignment of assignments) {
    const [, key, text = ""] = /^([\w-]+(?:\.[\w-]+)*)=(.*)$/s.exec(assignment) ?? [];
    if (!key) {
      const fix = "Write it like --set static.framework=vitest.";
      throw new UserError({ code: "bad-usage", message: `"${assignment}" is not KEY=VALUE.`, fix });
    }
    const { value = null } = await parseYaml(text, `--set ${key}`);
    const nested = asObject(key.split(".").reduceRight((inner, step) => ({ [step]: inner }), value));
    refuseBrokenGuarantees(nested);
    settings = deepMerge(settings, nested);
  }
  return unwrapAnswers(settings);
}

export function parseAnswers(text: string, path: string): JsonObject {
  const { value } = parseJson(text, path);
  refuseBrokenGuarantees(value, path);
  if (isObject(value)) return unwrapAnswers(value);
  const fix = 'Shape them like the config: {"static": {"framework": "vitest"}}.';
  throw new UserError({ code: "invalid-config", message: "The answers are not an object.", path, line: 1, fix });
}

/** The config as it is written, valid or not. Undefined when there is none. */
export async function readRawConfig(place: Place): Promise<JsonObject | undefined> {
  const path = relativePosix(place.root, configFile(place));
  const text = readExactly(place.root, path);
  return text === undefined ? undefined : asObject((await parseConfig(text, path)).value);
}

function parseConfig(text: string, path: string): Document | Promise<Document> {
  return path.endsWith(".json") ? parseJson(text.replace(/^\ufeff/, ""), path) : parseYaml(text, path);
}

export function effectiveConfig(project: Project): JsonObject {
  const models = isZotoHome(project) ? ZOTO_MODEL_DEFAULTS : {};
  return { ...deepMerge(models, withDefaults(project.config)), skillsRoots: skillsRootsOf(project) };
}

/**
 * The config with `settings` over it, and the project as it then is. A null removes its key. In
 * `merge` and `replace` modes every missing field gets its default; `touch` adds nothing else.
 */
export async function planConfig(
  place: Place,
  settings: JsonObject,
  mode: "merge" | "replace" | "touch",
): Promise<{ project: Project; change: Change }> {
  const path = relativePosix(place.root, configFile(place));
  const before = readExactly(place.root, path);
  const current = (await readRawConfig(place)) ?? {};
  const base = Object.fromEntries(
    Object.entries(current).filter(([key]) => mode !== "replace" || NEVER_ASKED.includes(key)),
  );
  const given = withoutNulls(asObject(withoutObsolete(deepMerge(base, settings))));
  const defaults = {
    ...(isZotoHome(place) ? {} : { version: 1 }),
    ...DEFAULTS,
    skillsRoots: skillsRootsOf({ ...place, config: {}, plugIns: [], diagnostics: [] }),
  };
  const wanted = mode === "touch" ? given : deepMerge(defaults, given);

  const isSame = before !== undefined && canonicalJson(current) === canonicalJson(wanted);
  const after = isSame ? before : await rewriteSettings(path, before, current, wanted);
  const document = await parseConfig(after, path);
  if (!configSchema.safeParse(document.value ?? {}).success) await refuse(document, before);
  const { config, diagnostics } = validateConfig(document);
  const project = { ...place, plugIns: [], config, diagnostics };
  diagnostics.push(...zotoWarnings(project, path));
  return { project, change: changeOf(path, before, after) };
}

/** The lines of a text that is never written mean nothing, so it is the file on disk that is blamed, or the settings. */
async function refuse({ value, path }: Document, before: string | undefined): Promise<never> {
  if (before !== undefined) validateConfig(await parseConfig(before, path));
  const issues = configSchema.safeParse(value).error?.issues ?? [];
  const message = `${issues.map((issue) => describeIssue(issue, value, "The config")).join("; ")}.`;
  const fix = "Nothing was written. A list is written like --set 'ignore=[vendor/**]', and null resets a key.";
  throw new UserError({ code: "invalid-config", message, fix });
}

/** Stamped tests and baseline fixtures do not follow `evalsDir` by themselves. */
export function strandedFolder(project: Project, manifest: Manifest | undefined): Diagnostic[] {
  const evalsDir = manifest?.discovery_config.evalsDir;
  const [former, current] = [evalsPath({ ...project, config: { ...project.config, evalsDir } }), evalsPath(project)];
  if (evalsDir === undefined || former === current || !isDirectory(resolve(project.root, former))) return [];
  const message = `evalsDir is now ${current}, so the tests and baseline fixtures here are no longer used.`;
  const fix = `Move what you still need there, delete the stamped rest, and run "skilltrial create".`;
  return [{ severity: "warning", code: "evals-dir-moved", message, path: former, fix }];
}

/** After a framework switch: asks for a fresh analysis of every generated row, and says so in the history. */
export async function planInvalidation(project: Project, from: string, diagnostics: Diagnostic[]): Promise<Change[]> {
  const changes = new Map<string, Change>();
  for (const loaded of (await loadCatalog(project)).all) {
    const editor = new SuiteEditor(project, loaded, "evals-json");
    for (const { file, row } of editor.rows()) if (row.isGenerated) file.replace(row, withInvalidate(row.value, true));
    for (const change of editor.changes().filter(writes)) changes.set(change.path, change);
    diagnostics.push(...editor.diagnostics);
  }
  const to = withDefaults(project.config).static.framework;
  const entry = {
    configured_at: new Date().toISOString(),
    from: { framework: from },
    to: { framework: to },
    invalidated: [...changes.keys()],
  };
  return [...changes.values(), appendHistory(project, entry)];
}

function withoutNulls(object: JsonObject): JsonObject {
  const entries = Object.entries(object).filter(([, value]) => value !== null);
  return Object.fromEntries(entries.map(([key, value]) => [key, isObject(value) ? withoutNulls(value) : value]));
}

function zotoWarnings(project: Project, path: string): Diagnostic[] {
  const { llm, judgeModel } = project.config;
  // The versions that wrote JSON knew other models.
  const foreign =
    isZotoHome(project) && !path.endsWith(".json")
      ? [llm?.model?.id, judgeModel].flat().filter((id) => id && !ZOTO_MODELS.includes(id))
      : [];
  const fix = "If you still run zoto's commands, pass the model with --model or --judge-model instead.";
  return foreign.map((id) => ({
    severity: "warning",
    code: "zoto-model",
    message: `zoto's own tools reject the model "${id}".`,
    path,
    fix,
  }));
}
