// The ways to a login that Claude Code holds which no guard closes. A trial that has one is refused.
import type { AgentEvent, AgentFault } from "../../core/event.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import type { Conversation, ConversationOptions } from "../agent.js";
import { exposure, sentencesOf } from "../login/exposure.js";
import { whyLinked } from "../login/links.js";
import { fileWithBareHook, hasPassedOverHook, pluginFileWithBareProgram } from "./hook-guard.js";
import type { Login } from "./login.js";
import { SHELL_VARIABLES } from "./program-variables.js";
import { variablesOf } from "./settings.js";
import { hasWithheldPassword, WORKSPACE_SETTINGS, workspaceSettings } from "./workspace-settings.js";

/** A path into the trial's folders, where no shell has a stand-in. */
const TRIALS_PATH = /^(\/tmp|[^/]+)\//;

/** Whether a program that it starts without a shell could read the login. macOS closes the files to any. */
export function isOpenToBarePrograms(sandbox: Sandbox): boolean {
  return process.platform !== "darwin" || !sandbox.hasLoginFiles;
}

/** `conversation` must start nothing before its first turn. `starter` is the guarded program that installed hooks go through. */
export function refusingExposure(
  conversation: Conversation,
  { sandbox, signal, plugins = [] }: ConversationOptions,
  login: Login,
  starter: string,
): Conversation {
  const error = (kind: AgentFault, way: string): AgentEvent => ({
    type: "error",
    kind,
    message: sentencesOf(exposure(`through ${way}`, login.keyFix)),
  });

  function refusal(): AgentEvent | undefined {
    // Our settings could not state that address, and so could not overrule another.
    if (hasWithheldPassword(login.hostVariable, login.env, sandbox))
      return error("auth", `a host of its own, since ${login.hostVariable} has a password in it`);
    if (!isOpenToBarePrograms(sandbox)) return undefined;
    // Checks read the workspace's own files, so those are not rewritten.
    const file = fileWithBareHook(sandbox, starter);
    if (file) return error("auth", `a hook with "args" in the workspace's ${file}`);
    const added = pluginFileWithBareProgram(plugins, starter);
    if (added) return error("blocked", `a program that it put in its plugin's ${added}`);
    const variables = variablesOf(workspaceSettings(sandbox));
    const name = SHELL_VARIABLES.find((each) => TRIALS_PATH.test(variables[each] ?? ""));
    return name ? error("blocked", `the shell that ${name} names in its ${WORKSPACE_SETTINGS}`) : undefined;
  }

  async function linked(): Promise<AgentEvent | undefined> {
    const message = signal.aborted ? undefined : await whyLinked(sandbox, Object.keys(login.links ?? {}));
    return message ? { type: "error", kind: "blocked", message } : undefined;
  }

  const refused = refusal();
  return {
    ...conversation,
    async *send(turn) {
      const before = refused ?? (await linked());
      if (before) return yield before;
      yield* conversation.send(turn);
      const after = await linked();
      if (after) return yield after;
      if (hasPassedOverHook(sandbox))
        yield error("blocked", 'a hook with "args" that this trial wrote, which was therefore not loaded');
    },
  };
}
