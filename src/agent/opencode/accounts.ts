// OpenCode keeps some logins in one database with the user's sessions, which no trial may have. It prefers them to any key.
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { UserError } from "../../core/errors.js";
import { asObject, tryParseJson } from "../../core/json.js";
import { oneLine } from "../../core/text.js";
import { isFile } from "../../system/files.js";
import { realPath } from "../../system/paths.js";
import type { AgentSetting } from "../agent.js";
import { inspect } from "../inspect.js";
import { foldersOf, type Version } from "./config-files.js";

/** As OPENCODE_DB, this makes plain OpenCode pass over its accounts too. */
const NO_DATABASE = ":memory:";
const USE_KEY = `To bill a key instead, give it in the provider's variable or in your config, and set OPENCODE_DB=${NO_DATABASE} for this command`;

/**
 * For the Bun that OpenCode is built on, since Node 20 has no SQLite and `opencode auth list` would migrate the database.
 * It selects no token. The flags are SQLITE_OPEN_READONLY and SQLITE_OPEN_URI.
 */
const QUERY = `
  const db = new (require("bun:sqlite").Database)(process.env.DATABASE, 0x41);
  const has = (table, test, ...values) => db.query("SELECT 1 FROM " + table + " WHERE " + test).get(...values) !== null;
  const holds = (table, column, test, ...values) =>
    has("pragma_table_info('" + table + "')", "name = ?", column) && has(table, column + " " + test, ...values);
  console.log(JSON.stringify({
    isSaved: holds("credential", "integration_id", "= ?", process.env.PROVIDER),
    hasConsole: holds("credential", "integration_id", "= 'opencode'"),
    hasCompany: holds("kv", "key", "= 'wellknown:sources' AND value <> '[]'"),
    hasImported: holds("migration", "id", "= '20260805200742_import_legacy_credentials'"),
    hasOrganization: holds("account_state", "active_org_id", "<> '' AND active_account_id <> ''"),
  }));`.replace(/\s+/g, " ");

/** The provider of a trial's model. */
export interface Billed {
  name: string;
  /** The user's config says where it is. */
  hasAddress: boolean;
}

/** Throws a `UserError` if plain OpenCode may bill a saved account for this provider. Gives what the user must know otherwise. */
export async function refuseSavedAccount(
  program: string,
  version: Version,
  setting: AgentSetting,
  { name, hasAddress }: Billed,
): Promise<string[]> {
  const { dataFolder } = foldersOf(setting.env);
  const database = setting.env.OPENCODE_DB || "opencode.db";
  const file = resolve(dataFolder, database);
  if (database === NO_DATABASE || !isFile(file)) return [];
  const variables = { BUN_BE_BUN: "1", DATABASE: untouched(realPath(file)), PROVIDER: name };
  const { stdout, stderr } = await inspect(setting, [program, "-e", QUERY], variables);
  const { isSaved, hasConsole, hasCompany, hasImported, hasOrganization } = asObject(tryParseJson(stdout));
  const account = `saved account${name && ` for "${name}"`}, which a trial cannot use`;
  const doubt = (cause: string, fix = ""): never => refuse(`OpenCode may bill a ${account}: ${cause}.`, fix);
  const retry = 'Run "opencode auth list" and try again. ';

  if (isSaved === undefined) {
    const cause = `${file} could not be read (${oneLine(/^\w*Error: (.*)/im.exec(stderr)?.[1] ?? stderr, 200)})`;
    // All who have used version 1 have the database, and few an account in it.
    return version === 1
      ? [`An account with OpenCode Console is not used, if you have one: ${cause}.`]
      : doubt(cause, retry);
  }
  // Only its token could tell which providers it supplies. Version 2 would send that to the user's own address, where it is no login.
  if (version === 1 ? hasOrganization : hasConsole && !isSaved && !hasAddress)
    doubt("your account with OpenCode Console can supply any provider");
  if (version === 1) return [];
  if (isSaved) refuse(`OpenCode would bill your ${account}.`);
  if (hasCompany) doubt("your login at a company's server can supply any provider");
  // At its first start on version 1's database, it saves the logins of that version as accounts.
  if (!hasImported && isFile(join(dataFolder, "auth.json")))
    doubt("it has yet to take over the logins of version 1", retry);
  return [];
}

function refuse(message: string, firstFix = ""): never {
  throw new UserError({ code: "no-login", message, fix: `${firstFix}${USE_KEY}.` });
}

/**
 * An address at which SQLite changes nothing. Even a reader would make a log and its index, or write to the index.
 * A log that is there may hold the latest account.
 */
function untouched(file: string): string {
  return `${pathToFileURL(file).href}?${isFile(`${file}-wal`) ? "readonly_shm" : "immutable"}=1`;
}
