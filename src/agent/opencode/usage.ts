import type { EventOf } from "../../core/event.js";
import { asNumber, asObject, type JsonObject } from "../../core/json.js";

/** It counts cached tokens beside the input, and a cost of 0 means that it knows no price. */
export function usageOf(part: JsonObject): EventOf<"usage"> {
  const { input, output, reasoning, cache } = asObject(part.tokens);
  const sum = (first: unknown, ...rest: unknown[]): number | null =>
    asNumber(first) === undefined ? null : [first, ...rest].reduce<number>((total, n) => total + (asNumber(n) ?? 0), 0);
  return {
    type: "usage",
    input_tokens: sum(input, asObject(cache).read, asObject(cache).write),
    output_tokens: sum(output, reasoning),
    cost_usd: asNumber(part.cost) || null,
    cached_tokens: asNumber(asObject(cache).read),
    cache_write_tokens: asNumber(asObject(cache).write),
    reasoning_tokens: asNumber(reasoning),
  };
}
