export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Undefined when the text is not JSON. */
export function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** JSON as models write it: bare, in a code fence, or with prose around one object. */
export function extractJson(whole: string): unknown {
  // A model may reason before it answers, and quote JSON while it does.
  const text = whole.replace(/^\s*<(think|thinking|reasoning)>[\s\S]*?<\/\1>/, "");
  const fenced = /```(?:json)?\s*\n([\s\S]*?)\n\s*```/.exec(text)?.[1];
  const braced = text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1);
  return tryParseJson(text) ?? tryParseJson(fenced ?? "") ?? tryParseJson(braced);
}

/** The outermost JSON objects that stand anywhere in a text. */
export function objectsIn(text: string): unknown[] {
  const open: number[] = [];
  const ends = new Map<number, number>();
  for (const { 0: brace, index } of text.matchAll(/[{}]/g)) {
    if (brace === "{") open.push(index);
    else ends.set(open.pop() ?? -1, index + 1);
  }
  const objects: unknown[] = [];
  for (let start = text.indexOf("{"); start >= 0; start = text.indexOf("{", start + 1)) {
    const end = ends.get(start) ?? start;
    const value = tryParseJson(text.slice(start, end));
    if (value === undefined) continue;
    objects.push(value);
    start = end - 1;
  }
  return objects;
}

// Lenient accessors for streams that other programs own, where any field may be absent.

export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

export function asArray(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function asString(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

export function asStrings(value: unknown): string[] {
  return asArray(value).filter((item) => typeof item === "string");
}

export function asNumber(value: unknown): number | undefined {
  return typeof value === "number" && Number.isFinite(value) ? value : undefined;
}

/** Objects merge; lists and plain values replace. */
export function deepMerge(base: JsonObject, over: JsonObject): JsonObject {
  const merged = Object.entries(over).flatMap(([key, value]): [string, unknown][] => {
    const under = Object.hasOwn(base, key) ? base[key] : undefined;
    return value === undefined ? [] : [[key, isObject(under) && isObject(value) ? deepMerge(under, value) : value]];
  });
  return { ...base, ...Object.fromEntries(merged) };
}
