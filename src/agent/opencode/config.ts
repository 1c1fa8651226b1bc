// The part of OpenCode's config files that says which model it uses, and where that is.
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { splitFrontmatter } from "../../core/frontmatter.js";
import { asArray, asObject, asString, asStrings, isObject, type JsonObject } from "../../core/json.js";
import { secretsInData } from "../../core/secret-parts.js";
import { mapStrings } from "../../core/secrets.js";
import { entriesOf, readTextIfPresent } from "../../system/files.js";
import type { Environment } from "../../system/process.js";
import { parseJsonObject, readJsonObject } from "../../system/settings.js";
import type { LoginFile } from "../login/files.js";
import { configFiles, foldersOf, globalFolder, managedFiles, ownFiles, type Version } from "./config-files.js";

const LISTS = ["enabled_providers", "disabled_providers"];

export interface OpenCodeConfig {
  model: string | undefined;
  /** The models that the user has chosen in its interface, from the latest. */
  recent: string[];
  /** A trial has none of them, nor the models that they add. */
  mayHavePlugIns: boolean;
  /** From the weakest to the strongest. */
  entries: StatedEntry[];
  /** The keys that switch providers on and off. */
  limits: { enabled_providers?: string[]; disabled_providers?: string[]; policies?: unknown[] };
  /** The user's choice of a service for version 2's web search. */
  websearch: unknown;
  /** False where version 2's image tool is switched off. */
  allowsImages: boolean;
}

interface Source {
  file: string;
  /** False for a repository's. */
  isOwn: boolean;
  /** The machine's managed config outranks ours. */
  isManaged?: boolean;
}

/** What one file says of one provider. */
export interface StatedEntry extends Source {
  name: string;
  /** `provider`, or `providers` for the form that only version 2 reads. */
  key: string;
  entry: JsonObject;
}

export function readConfig(env: Environment, root: string, version: Version): OpenCodeConfig {
  const own = ownFiles(env);
  const layers: (Source & { values: JsonObject })[] = [
    ...configFiles(env, version, root).map((file) => ({
      file,
      isOwn: own.includes(file),
      values: readJsonObject(file),
    })),
    { file: join(root, "config"), isOwn: true, values: parseJsonObject(env.OPENCODE_CONFIG_CONTENT) },
    ...managedFiles(env).map((file) => ({ file, isOwn: true, isManaged: true, values: readJsonObject(file) })),
  ];
  const lastStated = (pick: (values: JsonObject) => string | undefined): string | undefined =>
    layers
      .flatMap(({ file, isOwn, values }) => {
        const text = pick(values);
        return (text && isOwn ? asString(withFilesRead(withVariables(text, env), file, env)) : text) || [];
      })
      .at(-1);
  const agent = lastStated((values) => asString(values.default_agent)) ?? "build";
  const ofAgent = (values: JsonObject): string | undefined => {
    if (version === 1) return asString(asObject(asObject(values.agent)[agent]).model);
    const { model, variant } = asObject(asObject(values.agents)[agent] ?? asObject(values.agent)[agent]);
    return modelName(model, variant);
  };
  // In version 2, a repository cannot switch on what the user has switched off.
  const limiting = layers.flatMap(({ isOwn, values }) => (isOwn || version === 1 ? [values] : []));
  const limits = Object.fromEntries(
    limiting.flatMap((values) => LISTS.flatMap((key) => (values[key] ? [[key, asStrings(values[key])]] : []))),
  );
  return {
    model:
      modelOfAgent(agent, globalFolder(env, version)) ??
      lastStated(ofAgent) ??
      lastStated((values) => modelName(values.model))?.replace(/#.*/, ""),
    recent: recentModels(env),
    mayHavePlugIns: layers.some(({ file, values }) => asArray(values.plugin).length > 0 || hasPlugInsBeside(file)),
    entries: layers.flatMap(({ values, ...source }) => {
      const native = version === 2 ? asObject(values.providers) : {};
      return Object.entries({ ...asObject(values.provider), ...native }).flatMap(([name, stated]) => {
        if (!isObject(stated)) return [];
        const entry = source.isOwn ? asObject(withFilesRead(withModelIds(stated, env), source.file, env)) : stated;
        return { ...source, name, key: name in native ? "providers" : "provider", entry };
      });
    }),
    limits: version === 2 ? withPolicies(limits, limiting) : limits,
    websearch: limiting.findLast((values) => values.websearch !== undefined)?.websearch,
    allowsImages: layers.flatMap(({ values }) => asObject(values.experimental).image_generate ?? []).at(-1) !== false,
  };
}

/** Adds what these configs of version 2 say about the use of providers. */
export function withPolicies(limits: OpenCodeConfig["limits"], configs: JsonObject[]): OpenCodeConfig["limits"] {
  const added = configs
    .flatMap((values) => [...asArray(asObject(values.experimental).policies), ...asArray(values.policies)])
    .filter((policy) => asObject(policy).action === "provider.use");
  return added.length > 0 ? { ...limits, policies: [...asArray(limits.policies), ...added] } : limits;
}

/** A model's id may come from a variable. */
function withModelIds(entry: JsonObject, env: Environment): JsonObject {
  const models = Object.entries(asObject(entry.models)).map(([id, model]) => [withVariables(id, env), model] as const);
  return entry.models ? { ...entry, models: Object.fromEntries(models) } : entry;
}

/** Version 2 also takes a model in parts. */
function modelName(value: unknown, ownVariant?: unknown): string | undefined {
  const { providerID, model, variant = ownVariant } = asObject(value);
  const name = providerID ? asStrings([providerID, model]).join("/") : asString(value);
  return name && [name, ...asStrings([variant])].join("#");
}

export function withVariables(text: string, env: Environment): string {
  return text.replace(/\{env:(\w+)\}/g, (_whole, name: string) => env[name] ?? "");
}

/** The administrator's files that spell out a key. OpenCode must read them in a trial too. */
export function managedLogins(env: Environment): string[] {
  return managedFiles(env).filter((path) => secretsOf(readJsonObject(path), path, env).length > 0);
}

function secretsOf(config: JsonObject, path: string, env: Environment): string[] {
  return secretsInData(withFilesRead([config.provider, config.providers], path, env)).filter(
    (value) => !value.includes("{env:"),
  );
}

export function loginFiles(env: Environment): LoginFile[] {
  const inline = [
    ...secretsOf(parseJsonObject(env.OPENCODE_CONFIG_CONTENT), "config", env),
    ...secretsInData(parseJsonObject(env.OPENCODE_AUTH_CONTENT)),
  ];
  return [
    { path: join(foldersOf(env).dataFolder, "auth.json") },
    ...[...ownFiles(env), ...managedFiles(env)].map((path) => ({
      path,
      secrets: () => secretsOf(readJsonObject(path), path, env),
    })),
    { secrets: () => inline },
  ];
}

/** Of an agent that the user wrote as Markdown. */
function modelOfAgent(name: string, configFolder: string): string | undefined {
  const texts = ["agent", "agents"].map((folder) => readTextIfPresent(join(configFolder, folder, `${name}.md`)));
  return /^model:\s*["']?([^\s"']+)/m.exec(splitFrontmatter(texts.find(Boolean) ?? "").yaml)?.[1];
}

function hasPlugInsBeside(file: string): boolean {
  return ["plugin", "plugins"].some((name) => entriesOf(join(dirname(file), name)).length > 0);
}

function recentModels(env: Environment): string[] {
  const { recent } = readJsonObject(join(foldersOf(env).stateFolder, "model.json"));
  return asArray(recent).flatMap((each) => {
    const { providerID, modelID } = asObject(each);
    return typeof providerID === "string" && typeof modelID === "string" ? `${providerID}/${modelID}` : [];
  });
}

/** A path in `{file:...}` starts at the config that has it. */
function withFilesRead(settings: unknown, config: string, env: Environment): unknown {
  const read = (_whole: string, path: string): string =>
    readTextIfPresent(resolve(dirname(config), withVariables(path, env).replace(/^~(?=\/)/, homedir())))?.trim() ?? "";
  return mapStrings(settings, (text) => text.replace(/\{file:((?:\{env:\w+\}|[^}])+)\}/g, read));
}
