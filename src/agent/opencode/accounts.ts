// OpenCode keeps some logins in one database with the user's sessions, which no trial may have. It prefers them to any key.
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { UserError } from "../../core/errors.js";
import { asObject, asStrings, tryParseJson } from "../../core/json.js";
import { oneLine } from "../../core/text.js";
import { isFile, statOf } from "../../system/files.js";
import { realPath } from "../../system/paths.js";
import type { AgentSetting } from "../agent.js";
import { inspect } from "../inspect.js";
import { foldersOf, type Version } from "./config-files.js";

/** As OPENCODE_DB, this makes plain OpenCode pass over its accounts too. */
const NO_DATABASE = ":memory:";
const USE_KEY = `To bill a key instead, give it in the provider's variable or in your config, and set OPENCODE_DB=${NO_DATABASE} for this command`;
const RETRY = 'Run "opencode auth list" and try again. ';
const NO_LOCKS = `vfs=${process.platform === "win32" ? "win32" : "unix"}-none`;

/**
 * For the Bun that OpenCode is built on, since Node 20 has no SQLite and `opencode auth list` would migrate the database.
 * It selects no token. The flags are SQLITE_OPEN_READONLY and SQLITE_OPEN_URI. In the exclusive mode, SQLite keeps the log's index in
 * memory. It would then delete a spent log on closing, so the program ends without that.
 */
const QUERY = `
  const db = new (process.getBuiltinModule("bun:sqlite").Database)(process.env.DATABASE, 0x41);
  try {
    db.run("PRAGMA busy_timeout = 5000");
    if (process.env.DATABASE.endsWith("${NO_LOCKS}")) db.run("PRAGMA locking_mode = EXCLUSIVE");
    const select = (table, column, test) =>
      db.query("SELECT 1 FROM pragma_table_info(?) WHERE name = ?").get(table, column)
        ? db.query("SELECT " + column + " FROM " + table + " WHERE " + column + " " + test).values().flat()
        : [];
    const holds = (...what) => select(...what).length > 0;
    console.log("\\n" + JSON.stringify({
      providers: select("credential", "integration_id", "IS NOT NULL"),
      hasCompany: holds("kv", "key", "= 'wellknown:sources' AND value <> '[]'"),
      hasImported: holds("migration", "id", "= '20260805200742_import_legacy_credentials'"),
      hasOrganization: holds("account_state", "active_org_id", "<> '' AND active_account_id <> ''"),
    }));
  } catch (error) {
    console.error("Error: " + error.message);
  }
  process.kill(process.pid, "SIGKILL");`.replace(/\s+/g, " ");

/** The options come before any that a wrapper script adds. Where they do not arrive, OpenCode only prints its version. */
const AS_BUN = { BUN_BE_BUN: "1", BUN_OPTIONS: "-e eval(process.env.QUERY) --", QUERY };

/** The providers for which plain OpenCode would bill a saved account. Throws a `UserError` if that could be any. */
export async function providersWithAccount(
  program: string,
  version: Version,
  setting: AgentSetting,
): Promise<string[]> {
  const { dataFolder } = foldersOf(setting.env);
  const database = setting.env.OPENCODE_DB || "opencode.db";
  const file = resolve(dataFolder, database);
  if (database === NO_DATABASE || !isFile(file)) return [];
  const variables = { ...AS_BUN, DATABASE: untouched(realPath(file)) };
  const { stdout, stderr } = await inspect(setting, [program, "--version"], variables);
  // A wrapper script may print lines of its own.
  const answer = asObject(tryParseJson(/^\{"providers".*/m.exec(stdout)?.[0] ?? ""));
  if (!answer.providers) {
    const cause = /^\w*Error: (.*)/im.exec(stderr)?.[1] ?? `${program} did not run the query`;
    doubt(`${file} could not be read (${oneLine(cause, 200)})`, RETRY);
  }
  const providers = asStrings(answer.providers);
  // Only its token could tell which providers it supplies. It is sent for those even to an address of the user's own.
  if (version === 1 ? answer.hasOrganization : providers.includes("opencode"))
    doubt("your account with OpenCode Console can supply any provider");
  if (version === 1) return [];
  if (answer.hasCompany) doubt("your login at a company's server can supply any provider");
  // At its first start on version 1's database, it saves the logins of that version as accounts.
  if (!answer.hasImported && isFile(join(dataFolder, "auth.json")))
    doubt("it has yet to take over the logins of version 1", RETRY);
  return providers;
}

export function refuseAccount(provider: string): never {
  refuse(`OpenCode would bill your saved account for "${provider}", which a trial cannot use.`);
}

function doubt(cause: string, firstFix = ""): never {
  refuse(`OpenCode may bill a saved account, which a trial cannot use: ${cause}.`, firstFix);
}

function refuse(message: string, firstFix = ""): never {
  throw new UserError({ code: "no-login", message, fix: `${firstFix}${USE_KEY}.` });
}

/**
 * An address at which SQLite changes nothing. Even a reader would make a log and its index, or write to the index.
 * A log that is there may hold the latest account. One without an index is in use by no program, and so needs no lock.
 */
function untouched(file: string): string {
  // SQLite would delete the log of an empty database.
  const hasLog = isFile(`${file}-wal`) && statOf(file)?.size;
  const withLog = isFile(`${file}-shm`) ? "readonly_shm=1" : NO_LOCKS;
  return `${pathToFileURL(file).href}?${hasLog ? withLog : "immutable=1"}`;
}
