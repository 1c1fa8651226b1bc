import { guardWords } from "../../guard.js";
import type { Session } from "../../headless/driver.js";
import { withheldKeys } from "../../login/shells.js";
import { OPENCODE_TOOLS } from "./stream.js";

/**
 * The file of a plug-in that refuses a call which would open the login, since OpenCode's own rules do not follow links.
 * It also empties the keys for the shell, which on Windows cannot be a script of ours.
 */
export function loginGuard(session: Session, rules: string[], keys: string[]): Record<string, string> {
  const guard = guardWords(session, rules, "login", OPENCODE_TOOLS);
  const text = `import { execFileSync } from "node:child_process";
const [program, ...words] = ${JSON.stringify(guard ?? [])};
export const CloseLogin = async () => ({
  "shell.env": async (_input, { env }) => {
    for (const name of ${JSON.stringify(withheldKeys(keys, session.sandbox))}) env[name] = "";
  },
  "tool.execute.before": async ({ tool }, { args }) => {
    const input = JSON.stringify({ tool_name: tool, tool_input: args });
    const refusal = program && tool !== "bash" && execFileSync(program, words, { input, encoding: "utf8" });
    if (refusal) throw new Error(refusal);
  },
});
`;
  return { ".config/opencode/plugin/login.js": text };
}
