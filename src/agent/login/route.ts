import { UserError } from "../../core/errors.js";
import { type HostFinder, type KeyForm, type KeySource, Relay } from "../../model/relay.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import type { Environment } from "../../system/process.js";
import { directToLoopback } from "../../system/proxy.js";

/** An agent's keys, and the one address that they are for. */
export interface Provider {
  url: string;
  /** The variable in which the agent takes the address, if it takes it in one. */
  urlVariable?: string;
  /** The agent sends the user name and password of the address where it has no other `Authorization`, as the relay does. */
  usesBasicAuth?: boolean;
  /** By variable. One whose name ends in `HEADERS` holds `Name: value`s, between line breaks or commas. */
  keys: Record<string, string | KeySource>;
  /** By variable, for the keys that need one. */
  forms?: Record<string, KeyForm>;
  /** Set where only some paths are passed on, or not all to that address. */
  hostFor?: HostFinder;
}

/** The way to a provider through a relay. */
export interface Route {
  url: string;
  /** In place of the agent's own variables. */
  env: Environment;
  /** Whether an agent in this sandbox goes through the relay. */
  isFor(sandbox: Sandbox): boolean;
}

const HEADER_VALUE = /(?<=(?:^|,)[ \t]*([\w-]+): *)\S.*?(?=,[ \t]*[\w-]+:|$)/gm;

/** Undefined where there is no key to keep from a trial. */
export async function routeTo(provider: Provider | undefined, env: Environment): Promise<Route | undefined> {
  if (!provider || Object.keys(provider.keys).length === 0) return undefined;
  const { url, urlVariable, keys } = provider;
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) {
    const message = `${urlVariable ?? "The address of the model's provider"} is not a web address.`;
    throw new UserError({ code: "bad-endpoint", message, fix: "Write it like https://gateway.example.com." });
  }
  const address = new URL(url);
  const hasCommand = Object.values(keys).some((key) => typeof key !== "string");
  // Each agent has its own way with a login that is part of an address.
  if (address.username && !hasCommand && !provider.usesBasicAuth) return undefined;
  const relay = await Relay.open(address, env, provider.hostFor);
  const placeholders = Object.entries(keys).map(([name, key]) => [
    name,
    typeof key === "string" && name.endsWith("HEADERS")
      ? key.replace(HEADER_VALUE, (value, header: string) => relay.placeholderFor(name, value.trim(), { header }))
      : relay.placeholderFor(name, key, provider.forms?.[name]),
  ]);
  return {
    url: relay.url,
    env: {
      ...Object.fromEntries(placeholders),
      ...(urlVariable && { [urlVariable]: relay.url }),
      ...directToLoopback(env),
    },
    isFor({ isConfined, variables }) {
      // An unconfined command can read the key from our own process anyway. On Windows, though, it would simply inherit it.
      const helps = isConfined || process.platform === "win32";
      // `--env` gives a key away on purpose.
      return hasCommand || (helps && [urlVariable ?? "", ...Object.keys(keys)].every((name) => !variables[name]));
    },
  };
}
