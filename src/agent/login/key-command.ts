import { homedir } from "node:os";
import { UserError } from "../../core/errors.js";
import { endOf, oneLine } from "../../core/text.js";
import type { KeySource } from "../../model/relay.js";
import { type Environment, finish, start } from "../../system/process.js";

const USUAL_LIFE_MS = 300_000;
const TIMEOUT_MS = 120_000;

export interface KeyCommand {
  /** The setting that names it. */
  title: string;
  argv: string[];
  cwd?: string;
  /** How long a key is used before the command is asked again. */
  lifeMs?: number;
  /** It prints a document, and not a key that goes in a header as it is. */
  printsJson?: boolean;
}

/** A command of the user's that prints a key. It runs outside every sandbox, with their environment, when a key is first needed. */
export function keyFromCommand(
  { title, argv, cwd = homedir(), lifeMs, printsJson }: KeyCommand,
  env: Environment,
): KeySource {
  let latest: { key: Promise<string>; until: number } | undefined;
  const forget = (): void => {
    latest = undefined;
  };
  async function run(): Promise<string> {
    const { code, stdout, stderr } = await finish(start({ argv, cwd, env }), { timeoutMs: TIMEOUT_MS });
    const key = stdout.trim();
    if (code === 0 && key && (printsJson || !key.includes("\n"))) return key;
    forget();
    const what = code === 0 ? "printed no key" : `exited with ${code}`;
    const reason = code === 0 && key ? "it printed several lines" : oneLine(endOf(stderr, 200));
    const message = `${title} ${what}: ${reason || "it gave no reason"}`;
    throw new UserError({ code: "no-login", message, fix: "Run that command by hand, and mend it or log in again." });
  }
  return {
    forget,
    read() {
      if (!latest || Date.now() > latest.until) latest = { key: run(), until: Date.now() + (lifeMs || USUAL_LIFE_MS) };
      return latest.key;
    },
  };
}
