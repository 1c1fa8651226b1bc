import { guardWords } from "../../guard.js";
import type { Session } from "../../headless/driver.js";
import { linkHookWords } from "../../login/links.js";
import { withheldKeys } from "../../login/shells.js";
import { OPENCODE_TOOLS } from "./stream.js";

/**
 * The file of a plug-in that refuses a call which would open the login, since OpenCode's own rules do not follow links.
 * It looks for links before each request too, for which OpenCode reads its instructions again.
 * It also empties the keys for the shell, which on Windows cannot be a script of ours.
 */
export function loginGuard(session: Session, rules: string[], keys: string[]): Record<string, string> {
  const guard = guardWords(session, rules, "login", OPENCODE_TOOLS);
  const text = `import { execFileSync, spawnSync } from "node:child_process";
const [program, ...words] = ${JSON.stringify(guard ?? [])};
const [finder, ...search] = ${JSON.stringify(linkHookWords(session.sandbox, session.hasLogin) ?? [])};
const refuseLinks = (input) => {
  const found = finder && spawnSync(finder, search, { input, encoding: "utf8" });
  if (found && found.status !== 0) throw new Error(found.stderr);
};
export const CloseLogin = async () => ({
  "experimental.chat.messages.transform": async () => refuseLinks(""),
  "shell.env": async (_input, { env }) => {
    for (const name of ${JSON.stringify(withheldKeys(keys, session.sandbox))}) env[name] = "";
  },
  "tool.execute.before": async ({ tool }, { args }) => {
    const input = JSON.stringify({ tool_name: tool, tool_input: args });
    if (tool === "bash") return;
    refuseLinks(input);
    const refusal = program && execFileSync(program, words, { input, encoding: "utf8" });
    if (refusal) throw new Error(refusal);
  },
});
`;
  return { ".config/opencode/plugin/login.js": text };
}
