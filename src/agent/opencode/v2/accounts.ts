// OpenCode 2 bills a saved account before any key in a variable or a config, and a trial cannot have that account.
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { UserError } from "../../../core/errors.js";
import { asObject, tryParseJson } from "../../../core/json.js";
import { oneLine } from "../../../core/text.js";
import { isFile } from "../../../system/files.js";
import { realPath } from "../../../system/paths.js";
import type { AgentSetting } from "../../agent.js";
import { inspect } from "../../inspect.js";
import { foldersOf } from "../config-files.js";

/** As OPENCODE_DB, this makes plain OpenCode pass over its accounts too. */
const NO_DATABASE = ":memory:";
const USE_KEY = `To bill a key instead, give it in the provider's variable or in your config, and set OPENCODE_DB=${NO_DATABASE} for this command`;

/**
 * For the Bun that OpenCode is built on, since Node 20 has no SQLite and `opencode auth list` would migrate the database.
 * It selects no token. The flags are SQLITE_OPEN_READONLY and SQLITE_OPEN_URI.
 */
const QUERY = `
  const db = new (require("bun:sqlite").Database)(process.env.DATABASE, 0x41);
  const has = (table, column, value) => db.query("SELECT 1 FROM " + table + " WHERE " + column + " = ?").get(value) !== null;
  const holds = (table, column, value) => has("pragma_table_info('" + table + "')", "name", column) && has(table, column, value);
  console.log(JSON.stringify({
    isSaved: holds("credential", "integration_id", process.env.PROVIDER),
    hasImported: holds("migration", "id", "20260805200742_import_legacy_credentials"),
  }));`.replace(/\s+/g, " ");

/** Throws a `UserError` unless it is known that plain OpenCode would bill no saved account for this provider. */
export async function refuseSavedAccount(program: string, setting: AgentSetting, provider: string): Promise<void> {
  const { dataFolder } = foldersOf(setting.env);
  const name = setting.env.OPENCODE_DB || "opencode.db";
  const file = resolve(dataFolder, name);
  if (name === NO_DATABASE || !isFile(file)) return;
  const variables = { BUN_BE_BUN: "1", DATABASE: untouched(realPath(file)), PROVIDER: provider };
  const { stdout, stderr } = await inspect(setting, [program, "-e", QUERY], variables);
  const { isSaved, hasImported } = asObject(tryParseJson(stdout));
  if (isSaved === true) {
    throw new UserError({
      code: "no-login",
      message: `OpenCode would bill your saved account for "${provider}", which a trial cannot use.`,
      fix: `${USE_KEY}.`,
    });
  }
  // At its first start on version 1's database, it saves the logins of that version as accounts.
  if (isSaved === false && (hasImported || !isFile(join(dataFolder, "auth.json")))) return;
  const cause =
    isSaved === false
      ? "it has yet to take over the logins of version 1"
      : `${file} could not be read (${oneLine(/^\w*Error: (.*)/im.exec(stderr)?.[1] ?? stderr, 200)})`;
  throw new UserError({
    code: "no-login",
    message: `OpenCode may bill a saved account for "${provider}", which a trial cannot use: ${cause}.`,
    fix: `Run "opencode auth list" and try again. ${USE_KEY}.`,
  });
}

/**
 * An address at which SQLite changes nothing. Even a reader would make a log and its index, or write to the index.
 * A log that is there may hold the latest account.
 */
function untouched(file: string): string {
  return `${pathToFileURL(file).href}?${isFile(`${file}-wal`) ? "readonly_shm" : "immutable"}=1`;
}
