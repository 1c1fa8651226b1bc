import type { JsonObject } from "../../core/json.js";
import type { Environment } from "../../system/process.js";
import type { OpenCodeConfig, StatedEntry } from "./config.js";
import type { Version } from "./config-files.js";

/** What only OpenCode knows of a key's way, which decides whether the relay can hold it. No question calls a model. */
export interface OpenCodeQuestions {
  version: Version;
  /** The entries as it reads them, less those that it rejects. Absent where it has only one form. */
  inOwnForm?: (stated: StatedEntry[]) => Promise<StatedEntry[]>;
  /**
   * False only if it says that it has stored no login for the provider, and none that brings a company's config.
   * Absent where a trial cannot be given the stored logins.
   */
  mayHaveLogin?: (provider: string, links: Record<string, string>) => Promise<boolean>;
  /** Those for which it would bill a login that a trial cannot be given. Throws a `UserError` if that could be any. */
  providersWithAccount(): Promise<string[]>;
  /** Adds what a key for OpenCode Console brings. Absent where that brings no config. */
  withConsole?: (config: OpenCodeConfig) => Promise<OpenCodeConfig>;
  /** The first of these variables that it takes for the key of a provider: in version 2 of the one named, and in version 1 of any. */
  keyAmong(names: string[], provider?: string): Promise<string | undefined>;
  /**
   * The ids of the provider's models, given a trial's variables and login. Throws a `UserError` if it does not say.
   * Absent where it cannot be given the list that the user's OpenCode has fetched.
   */
  modelsOf?: (provider: string, variables: Environment, links: Record<string, string>) => Promise<string[]>;
  /** Undefined if it does not say. `config` has the provider's entry, with a key that is no real one. */
  addressOf(provider: string, id: string, config: JsonObject): Promise<string | undefined>;
}
