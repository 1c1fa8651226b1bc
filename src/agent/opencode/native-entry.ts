// Version 2 has a form of its own for a provider's entry. Its address, key and headers are moved to `options`, where version 1 has
// them, and back again. The rest stays as it is.
import { asObject, type JsonObject } from "../../core/json.js";

/** Only the model `id` is kept, and what it says of the way to it goes up to the provider. */
export function fromNative({ settings, headers, models, ...entry }: JsonObject, id: string): JsonObject {
  const { settings: ofModel, headers: ownHeaders, ...model } = asObject(asObject(models)[id]);
  const { baseURL, apiKey, authToken, ...others } = asObject(ofModel);
  const lifted = Object.entries({ baseURL, apiKey, authToken }).filter(([, value]) => value !== undefined);
  const all = { ...asObject(headers), ...asObject(ownHeaders) };
  return {
    ...entry,
    options: { ...asObject(settings), ...Object.fromEntries(lifted), headers: all },
    models: id in asObject(models) ? { [id]: { ...model, settings: others } } : undefined,
  };
}

export function toNative({ options, ...entry }: JsonObject): JsonObject {
  const { headers, ...settings } = asObject(options);
  return { ...entry, settings, headers };
}

/** In an entry of version 1's form, version 2 goes by the model's `api`, and then by the provider's, before any `baseURL`. */
export function withApiFirst({ api, ...entry }: JsonObject, id: string): JsonObject {
  const model = asObject(asObject(entry.models)[id]);
  const { api: ofModel, ...provider } = asObject(model.provider);
  const baseURL = ofModel ?? api;
  if (!baseURL) return entry;
  const models = ofModel ? { [id]: { ...model, provider } } : entry.models;
  return { ...entry, options: { ...asObject(entry.options), baseURL }, models };
}
