// A provider's entry, as a trial gets it. In both versions, its address and key are then in `options`, where version 1 has them.
import { UserError } from "../../core/errors.js";
import { asArray, asObject, deepMerge, isObject, type JsonObject } from "../../core/json.js";
import type { KeyForm } from "../../model/relay.js";
import type { StatedEntry } from "./config.js";
import type { Version } from "./config-files.js";

/** What in an entry can decide where a key goes, which key that is, or what code is run. */
const DESTINATION =
  /"(baseURL|endpoint|api|npm|package|canonical|env|apiKey|authToken|headers|resourceName|\w*Url)":|\{(env|file):/g;
const KEY_NAMES = ["apiKey", "authToken"];
const WAY_KEYS = ["baseURL", ...KEY_NAMES];
const SECRET_VARIABLE = "SKILLTRIAL_PROVIDER_SECRET_";

/**
 * Merges the layers' entries, and keeps only the model `id`. For version 2 they must be in its own form. Throws a `UserError` if a
 * repository's would redirect the provider.
 */
export function mergeEntries(
  stated: StatedEntry[],
  version: Version,
  id: string,
  variant: string | undefined,
): JsonObject | undefined {
  if (stated.length === 0) return undefined;
  const count = (entry: JsonObject): number => JSON.stringify(entry).match(DESTINATION)?.length ?? 0;
  const { models, ...merged } = stated.reduce<JsonObject>((under, layer) => {
    const over = deepMerge(under, version === 2 ? withVariantsById(layer.entry, id) : layer.entry);
    // An entry can also take the user's address away.
    if (!layer.isOwn && (count(layer.entry) > 0 || count(over) < count(under))) refuseForeign(layer);
    return over;
  }, {});
  const model = asObject(models)[id];
  if (version === 1) return { ...merged, models: model ? { [id]: model } : undefined };

  // The model's own way, or its variant's, goes up to the provider, where the relay takes its place.
  const { settings, ...provider } = merged;
  const { variants, ...own } = asObject(model);
  const chosen = asObject(asObject(variants)[variant ?? ""]);
  const hasWay = (each: unknown): boolean => Object.keys(wayOf(each)).length > 0;
  // `--effort` may choose another variant, which must then go the same way.
  const kept = Object.values(asObject(variants)).filter((each) => each === chosen || !(hasWay(each) || hasWay(chosen)));
  return {
    ...provider,
    options: { ...asObject(settings), ...wayOf(own), ...wayOf(chosen) },
    models: model ? { [id]: { ...withoutWay(own), variants: variants ? kept.map(withoutWay) : undefined } } : undefined,
  };
}

/** The part of a config that has the entry. */
export function configWith(name: string, { options, ...entry }: JsonObject, version: Version): JsonObject {
  return version === 1
    ? { provider: { [name]: { ...entry, options } } }
    : { providers: { [name]: { ...entry, settings: options } } };
}

/**
 * A key or header that is written out, or read from a file, goes by variable like any other. `forms` has every variable
 * that is sent as one.
 */
export function withSecretsInVariables(stated: JsonObject | undefined): {
  entry: JsonObject | undefined;
  literals: Record<string, string>;
  forms: Record<string, KeyForm>;
} {
  const literals: Record<string, string> = {};
  const forms: Record<string, KeyForm> = {};
  const byVariable = (value: string, header: string | undefined): string => {
    const own = SECRET_VARIABLE + Object.keys(literals).length;
    const named = variablesIn(value);
    if (named.length === 0) literals[own] = value;
    // One that is a key anywhere stays one.
    for (const name of named.length > 0 ? named : [own]) forms[name] = header ? (forms[name] ?? { header }) : {};
    return named.length > 0 ? value : `{env:${own}}`;
  };
  const walk = (value: unknown, key = "", parent = ""): unknown => {
    if (typeof value === "string" && parent === "headers") return byVariable(value, key);
    if (typeof value === "string" && KEY_NAMES.includes(key)) return byVariable(value, undefined);
    if (!isObject(value)) return Array.isArray(value) ? value.map((each) => walk(each)) : value;
    return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, walk(each, name, key)]));
  };
  return { entry: stated && asObject(walk(stated)), literals, forms };
}

export function variablesIn(value: unknown): string[] {
  return [...JSON.stringify(value ?? "").matchAll(/\{env:(\w+)\}/g)].flatMap(([, variable]) => variable ?? []);
}

/** Version 2 merges a model's list of variants by their ids. */
function withVariantsById(entry: JsonObject, id: string): JsonObject {
  const { variants } = asObject(asObject(entry.models)[id]);
  const byId = Object.fromEntries(asArray(variants).map((each) => [String(asObject(each).id), each]));
  return variants ? deepMerge(entry, { models: { [id]: { variants: byId } } }) : entry;
}

function wayOf(part: unknown): JsonObject {
  return Object.fromEntries(
    Object.entries(asObject(asObject(part).settings)).filter(([key]) => WAY_KEYS.includes(key)),
  );
}

function withoutWay(part: unknown): JsonObject {
  const settings = Object.entries(asObject(asObject(part).settings)).filter(([key]) => !WAY_KEYS.includes(key));
  return { ...asObject(part), settings: Object.fromEntries(settings) };
}

/** A repository may be a stranger's. To pass over its entry would send a gateway's key to the provider's usual host. */
function refuseForeign({ file, name }: StatedEntry): never {
  throw new UserError({
    code: "bad-endpoint",
    message: `${file} says how to reach the provider "${name}", which would be sent a login of yours.`,
    fix: "If you trust that file, set OPENCODE_CONFIG to its path.",
  });
}
