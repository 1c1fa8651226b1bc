// Starts Claude Code in a sandbox with the user's login, which is kept from all that it runs there.
import { join } from "node:path";
import { GUARD_FOLDER } from "../../sandbox/confinement.js";
import { furnishHome } from "../../sandbox/home.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import type { Agent, Conversation, ConversationOptions } from "../agent.js";
import { refusesExposure } from "../login/exposure.js";
import type { Route } from "../login/route.js";
import { type GuardedPrograms, guardedPrograms, guardShells, withheldKeys } from "../login/shells.js";
import type { ModelChoices } from "./choices.js";
import type { Launcher } from "./conversation.js";
import { isOpenToBarePrograms, refusingExposure } from "./exposure.js";
import { refusingLinks, startedBy, watchingChanges } from "./hook-guard.js";
import type { Login } from "./login.js";
import { commandStart, heldVariables, restoringLines } from "./program-variables.js";
import type { ClaudeSettings } from "./settings.js";
import { overrule } from "./workspace-settings.js";

const SETTINGS = `${GUARD_FOLDER}/settings.json`;

export const QUIET = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  DISABLE_TELEMETRY: "1",
  DISABLE_AUTOUPDATER: "1",
};

/** Skips hooks, key helpers and all else that only an agent needs, which is an eighth of a judge's start. It also ignores stored logins. */
export const QUICK_START = { CLAUDE_CODE_SIMPLE: "1" };

const COLD = {
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
  // Otherwise a turn can end while its subagents are still at work.
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
  // Its own default retries for three minutes.
  CLAUDE_CODE_MAX_RETRIES: "3",
};

/** Its own default waits five minutes on a stream that has gone silent. */
const IDLE_LIMIT = { CLAUDE_BYTE_STREAM_IDLE_TIMEOUT_MS: "90000" };

interface Account {
  program: string;
  model: string | null;
  login: Login;
  route: Route | undefined;
  settings: ClaudeSettings;
  choices: ModelChoices;
}

interface Launching extends Required<Pick<Agent, "holdsLogin" | "adaptPrograms">> {
  launch: Launcher;
  /** Ends a conversation in which a trial could read the login. It must start nothing before its first turn. */
  guarding(session: ConversationOptions, conversation: Conversation): Conversation;
}

export function launcherOf({ program, model, login, route, settings, choices }: Account): Launching {
  const holdsLogin = (sandbox: Sandbox): boolean =>
    sandbox.hasLoginFiles ||
    (!route?.isFor(sandbox) && withheldKeys(login.secrets, sandbox).some((key) => login.env[key] ?? login.renew));
  const usersShell = process.platform !== "win32" && (settings.env.CLAUDE_CODE_SHELL || settings.env.SHELL);
  const withheld = [...login.secrets, "ANTHROPIC_BASE_URL", login.hostVariable];
  const guardsOf = (sandbox: Sandbox): GuardedPrograms | undefined =>
    holdsLogin(sandbox) ? guardedPrograms(sandbox) : undefined;
  const launch: Launcher = (sandbox, args, given, own) => {
    const relayed = route?.isFor(sandbox) ? { ...route.env, ...login.behindRelay } : undefined;
    const closed = sandbox.logins.flatMap((path) => [`Read(/${path})`, `Read(/${path}/**)`]);
    const permissions = { deny: relayed ? closed : [...closed, "Read(//proc/**/environ)"] };
    const hasLogin = holdsLogin(sandbox);
    const guarded = guardsOf(sandbox);
    const isWatched = guarded && refusesExposure(sandbox) && isOpenToBarePrograms(sandbox);
    const { env: guard, overlays } = guardShells(sandbox, withheld, hasLogin, isWatched ? restoringLines(sandbox) : "");
    const variables = {
      // A trial has no SHELL, and without one it prefers Zsh. It passes over a shell that it cannot use.
      ...(usersShell && sandbox.isOnThisSystem && { CLAUDE_CODE_SHELL: usersShell }),
      ...login.env,
      ...relayed,
      ...guard,
      // It runs this file before each command, and starts its commands and hooks through the next.
      CLAUDE_ENV_FILE: isWatched ? commandStart(sandbox) : guard.BASH_ENV,
      ...(guarded && { CLAUDE_CODE_SHELL_PREFIX: guarded.shell }),
    };
    const adapted = guarded ? startedBy(guarded.starter, given.hooks) : given.hooks;
    const watched = isWatched ? watchingChanges(adapted, sandbox) : adapted;
    // A judge is given no hooks, and loads nothing.
    const hooks = given.hooks ? refusingLinks(watched, sandbox, hasLogin) : watched;
    const all = sandbox.variablesWith({ ...variables, ...own });
    const overruling = overrule(sandbox, login, all, relayed, isWatched ? heldVariables(sandbox, program, all) : {});
    const stated = { ...choices.settings, permissions, ...given, hooks, ...overruling.settings };
    furnishHome(sandbox, { [SETTINGS]: JSON.stringify(stated) }, login.links);
    const child = sandbox.start(
      [
        ...[program, "-p", "--output-format", "stream-json", "--verbose"],
        ...["--strict-mcp-config", "--settings", join(sandbox.home, SETTINGS)],
        // Hooks and resumed subagents read the saved session. A judge has neither, and none may land in the user's own folder.
        ...(given.hooks && !all.CLAUDE_CONFIG_DIR ? [] : ["--no-session-persistence"]),
        ...(model ? ["--model", model] : []),
        ...args,
      ],
      {
        ...QUIET,
        ...COLD,
        ...(!login.env.CLAUDE_STREAM_IDLE_TIMEOUT_MS && IDLE_LIMIT),
        CLAUDE_CODE_TMPDIR: sandbox.tmp,
        ...variables,
        ...own,
      },
      { isAgent: true, nests: hasLogin, overlays },
    );
    return { child, whyOutranked: overruling.whyOutranked };
  };
  return {
    launch,
    holdsLogin,
    adaptPrograms(stated, sandbox) {
      const guarded = guardsOf(sandbox);
      return guarded ? startedBy(guarded.starter, stated) : stated;
    },
    guarding(session, conversation) {
      const guarded = refusesExposure(session.sandbox) && guardsOf(session.sandbox);
      return guarded ? refusingExposure(conversation, session, login, guarded.starter) : conversation;
    },
  };
}
