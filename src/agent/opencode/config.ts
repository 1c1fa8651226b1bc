// The part of OpenCode's config files that says which model it uses, and where that is.
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { UserError } from "../../core/errors.js";
import { splitFrontmatter } from "../../core/frontmatter.js";
import { asArray, asObject, asString, asStrings, deepMerge, isObject, type JsonObject } from "../../core/json.js";
import { secretsInData } from "../../core/secret-parts.js";
import { mapStrings } from "../../core/secrets.js";
import { readTextIfPresent, statOf } from "../../system/files.js";
import { isInside, lineage } from "../../system/paths.js";
import type { Environment } from "../../system/process.js";
import { parseJsonObject, readJsonObject } from "../../system/settings.js";
import { userFolder } from "../headless/login.js";
import type { LoginFile } from "../login/files.js";
import { fromNative } from "./native-entry.js";

const NAMES = ["opencode.json", "opencode.jsonc"];
const LISTS = ["enabled_providers", "disabled_providers"];
/** What in a provider's entry can decide where a key goes, which key that is, or what code is run. */
const DESTINATION =
  /"(baseURL|endpoint|api|npm|package|canonical|env|apiKey|authToken|headers|resourceName|\w*Url)":|\{(env|file):/;

export interface OpenCodeConfig {
  /** The one that it names, or else the one that the user last chose. */
  model: string | undefined;
  /** Its entry, for one of its models. Throws a `UserError` if the repository's own config would redirect it. */
  provider(name: string, id: string): JsonObject | undefined;
  /** Whether that entry was written in the form that only version 2 reads. */
  isNative(name: string): boolean;
  /** Those that have an entry. */
  providerNames: string[];
  /** Its lists of the providers that are switched on and off. */
  lists: { enabled_providers?: string[]; disabled_providers?: string[] };
  /** Whether the machine's managed config, which outranks ours, has an entry for the provider. */
  isManaged(name: string): boolean;
}

interface Layer {
  file: string;
  /** False for a repository's. */
  isOwn: boolean;
  values: JsonObject;
}

export function foldersOf(env: Environment): Record<"configFolder" | "dataFolder" | "stateFolder", string> {
  return {
    configFolder: join(userFolder(env.XDG_CONFIG_HOME, ".config"), "opencode"),
    dataFolder: join(userFolder(env.XDG_DATA_HOME, ".local/share"), "opencode"),
    stateFolder: join(userFolder(env.XDG_STATE_HOME, ".local/state"), "opencode"),
  };
}

/** Its layers are merged key by key, as OpenCode merges them. */
export function readConfig(env: Environment, root: string): OpenCodeConfig {
  const own = configFiles(env);
  const layerOf = (file: string, isOwn: boolean): Layer => ({ file, isOwn, values: readJsonObject(file) });
  const managed = managedFiles(env).map((file) => layerOf(file, true));
  const layers = [
    ...configFiles(env, root).map((file) => layerOf(file, own.includes(file))),
    { file: join(root, "config"), isOwn: true, values: parseJsonObject(env.OPENCODE_CONFIG_CONTENT) },
    ...managed,
  ];
  const lastStated = (pick: (values: JsonObject) => unknown): string | undefined =>
    layers
      .flatMap(({ file, isOwn, values }) => {
        const text = modelName(pick(values));
        return (text && isOwn ? asString(withFilesRead(withVariables(text, env), file, env)) : text) || [];
      })
      .at(-1);
  const agent = lastStated((values) => values.default_agent) ?? "build";
  const namesIn = (some: Layer[]): string[] => some.flatMap(({ values }) => Object.keys(providersIn(values)));
  const isNative = (name: string): boolean => layers.some(({ values }) => name in asObject(values.providers));
  return {
    model:
      modelOfAgent(agent, env) ??
      lastStated((values) => asObject(asObject(values.agents)[agent] ?? asObject(values.agent)[agent]).model) ??
      lastStated((values) => values.model)?.replace(/#.*/, "") ??
      lastChosen(env),
    providerNames: namesIn(layers),
    lists: Object.fromEntries(
      layers.flatMap(({ values }) => LISTS.flatMap((key) => (values[key] ? [[key, asStrings(values[key])]] : []))),
    ),
    isManaged: (name) => namesIn(managed).includes(name),
    isNative,
    provider(name, id) {
      const entries = layers.flatMap(({ file, isOwn, values }) => {
        const entry = providersIn(values)[name];
        if (!isObject(entry)) return [];
        if (isNative(name) && !(name in asObject(values.providers))) refuseTwoForms(file, name);
        if (!isOwn && DESTINATION.test(JSON.stringify(entry))) refuseForeignProvider(file, name);
        return [withFilesRead(entry, file, env)];
      });
      const merged = entries.length > 0 ? entries.map(asObject).reduce(deepMerge) : undefined;
      return merged && isNative(name) ? fromNative(merged, id) : merged;
    },
  };
}

function providersIn({ provider, providers }: JsonObject): JsonObject {
  return { ...asObject(provider), ...asObject(providers) };
}

/** Version 2 also takes a model in parts. */
function modelName(value: unknown): string | undefined {
  const { providerID, model, variant } = asObject(value);
  return providerID ? [asStrings([providerID, model]).join("/"), ...asStrings([variant])].join("#") : asString(value);
}

export function withVariables(text: string, env: Environment): string {
  return text.replace(/\{env:(\w+)\}/g, (_whole, name: string) => env[name] ?? "");
}

/** The administrator's files that spell out a key. OpenCode must read them in a trial too. */
export function managedLogins(env: Environment): string[] {
  return managedFiles(env).filter((path) => secretsOf(readJsonObject(path), path, env).length > 0);
}

function secretsOf(config: JsonObject, path: string, env: Environment): string[] {
  return secretsInData(withFilesRead(providersIn(config), path, env)).filter((value) => !value.includes("{env:"));
}

export function loginFiles(env: Environment): LoginFile[] {
  const inline = [
    ...secretsOf(parseJsonObject(env.OPENCODE_CONFIG_CONTENT), "config", env),
    ...secretsInData(parseJsonObject(env.OPENCODE_AUTH_CONTENT)),
  ];
  return [
    { path: join(foldersOf(env).dataFolder, "auth.json") },
    ...[...configFiles(env), ...managedFiles(env)].map((path) => ({
      path,
      secrets: () => secretsOf(readJsonObject(path), path, env),
    })),
    { secrets: () => inline },
  ];
}

/** From the weakest to the strongest. Without `root`, only those that are the user's own. */
function configFiles(env: Environment, root?: string): string[] {
  const { configFolder } = foldersOf(env);
  const project = root && !/^(1|true)$/i.test(env.OPENCODE_DISABLE_PROJECT_CONFIG ?? "") ? projectFolders(root) : [];
  return [
    join(configFolder, "config.json"),
    ...filesIn(configFolder),
    ...(env.OPENCODE_CONFIG ? [resolve(env.OPENCODE_CONFIG)] : []),
    ...project.toReversed().flatMap(filesIn),
    ...[...project, homedir()].flatMap((folder) => filesIn(join(folder, ".opencode"))),
    ...filesIn(env.OPENCODE_CONFIG_DIR),
  ];
}

/** From the current folder up to the top of the git repository. */
function projectFolders(root: string): string[] {
  const folders = lineage(isInside(root, process.cwd()) ? process.cwd() : root);
  const top = folders.findIndex((folder) => statOf(join(folder, ".git")));
  return top < 0 ? folders : folders.slice(0, top + 1);
}

function managedFiles(env: Environment): string[] {
  const parents: Record<string, string> = {
    darwin: "/Library/Application Support",
    win32: env.ProgramData ?? "C:\\ProgramData",
  };
  return filesIn(env.OPENCODE_TEST_MANAGED_CONFIG_DIR || join(parents[process.platform] ?? "/etc", "opencode"));
}

function filesIn(folder: string | undefined): string[] {
  return folder ? NAMES.map((name) => resolve(folder, name)) : [];
}

/** Of an agent that the user wrote as Markdown. */
function modelOfAgent(name: string, env: Environment): string | undefined {
  const texts = ["agent", "agents"].map((folder) =>
    readTextIfPresent(join(foldersOf(env).configFolder, folder, `${name}.md`)),
  );
  return /^model:\s*["']?([^\s"']+)/m.exec(splitFrontmatter(texts.find(Boolean) ?? "").yaml)?.[1];
}

function lastChosen(env: Environment): string | undefined {
  const { recent } = readJsonObject(join(foldersOf(env).stateFolder, "model.json"));
  const { providerID, modelID } = asObject(asArray(recent)[0]);
  return typeof providerID === "string" && typeof modelID === "string" ? `${providerID}/${modelID}` : undefined;
}

/** A path in `{file:...}` starts at the config that has it. */
function withFilesRead(settings: unknown, config: string, env: Environment): unknown {
  const read = (_whole: string, path: string): string =>
    readTextIfPresent(resolve(dirname(config), withVariables(path, env).replace(/^~(?=\/)/, homedir())))?.trim() ?? "";
  return mapStrings(settings, (text) => text.replace(/\{file:((?:\{env:\w+\}|[^}])+)\}/g, read));
}

/** A repository may be a stranger's. To pass over its entry would send a gateway's key to the provider's usual host. */
function refuseForeignProvider(file: string, name: string): never {
  throw new UserError({
    code: "bad-endpoint",
    message: `${file} says how to reach the provider "${name}", which would be sent a login of yours.`,
    fix: "If you trust that file, set OPENCODE_CONFIG to its path.",
  });
}

function refuseTwoForms(file: string, name: string): never {
  throw new UserError({
    code: "bad-endpoint",
    message: `${file} has the provider "${name}" under "provider", and another config has it under "providers".`,
    fix: "Write both entries in the same form.",
  });
}
