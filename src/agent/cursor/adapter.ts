import { createRequire } from "node:module";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { UserError } from "../../core/errors.js";
import { COMMON_TOOLS } from "../../core/event.js";
import { asString, type JsonObject } from "../../core/json.js";
import { builtFile } from "../../system/package.js";
import { lineage } from "../../system/paths.js";
import { readJsonObject } from "../../system/settings.js";
import { argumentsAfter, type ConversationOptions, type Product } from "../agent.js";
import { whyUnenforced } from "../allowed-tools.js";
import { type Definition, hookLine, ofKind } from "../definition.js";
import { headlessAdapter } from "../headless/adapter.js";
import type { Driver } from "../headless/driver.js";
import { findLogin } from "../headless/login.js";
import { nativeTools } from "../headless/tools.js";
import { versionNotes } from "../program.js";
import type { BridgeRequest } from "./sdk.js";
import { CURSOR_TOOLS, CursorStream } from "./stream.js";

const CURSOR: Product = {
  title: "Cursor",
  install: "npm install --save-dev @cursor/sdk",
  login: "Set CURSOR_API_KEY",
  tested: "1.5.3",
  isUnverified: true,
};

/** The build puts it beside every other file of ours. */
const BRIDGE = builtFile("cursor-bridge.mjs");
const LOGIN_FILE = ".cursor/sdk/auth.json";
const DEFAULT_MODEL = "composer-2.5";

/** Cursor, through its SDK, which the repository or skilltrial's own installation must have. */
export const cursorAdapter = headlessAdapter({
  product: CURSOR,
  variables: ["CURSOR_API_KEY"],
  keyFix: "Set CURSOR_API_KEY",
  hasUnguardedTools: true,
  loginFiles: () => [{ path: join(homedir(), LOGIN_FILE) }],
  isInstalled: (env) => Boolean(env.CURSOR_API_KEY) && findSdk(process.cwd()) !== undefined,
  tools: { usual: [...COMMON_TOOLS, "WebFetch", "WebSearch"] },
  unseen: {
    tools: {
      Skill: "Cursor has no such tool: it loads a skill by reading it",
      AskUserQuestion: "Cursor's SDK has no question tool in local runs",
    },
    after: { Task: "Cursor's SDK does not report a subagent's calls" },
  },
  whyNot({ protocol, allowedTools, hasServers }) {
    if (hasServers) return "MCP servers are not given to Cursor's SDK";
    if (protocol === "claude") return "Cursor's SDK is not known to run hooks that are written for Claude Code";
    return whyUnenforced("Cursor's SDK", allowedTools);
  },

  async setUp({ root, env, model: chosen }) {
    const sdk = findSdk(root);
    if (!sdk) {
      const fix = `Install it with "${CURSOR.install}", or choose another --agent.`;
      throw new UserError({
        code: "no-agent",
        message: "Cursor is not installed: the package @cursor/sdk was not found.",
        fix,
      });
    }
    const manifest = lineage(dirname(sdk))
      .map((folder) => readJsonObject(join(folder, "package.json")))
      .find((each) => each.name === "@cursor/sdk");
    const version = asString(manifest?.version) ?? "unknown";
    const model = chosen ?? DEFAULT_MODEL;
    return {
      command: [process.execPath, BRIDGE],
      version,
      model,
      login: {
        ...findLogin(CURSOR.title, env, ["CURSOR_API_KEY"], { [LOGIN_FILE]: join(homedir(), LOGIN_FILE) }),
        isOnInput: true,
      },
      notes: [
        "The Cursor adapter is unverified: it has run only against a stand-in for the SDK.",
        ...versionNotes(CURSOR, version),
      ],
      needs: { programs: [process.execPath, sdk], readable: [BRIDGE] },
      drive: (session, rules) => drive({ sdk, model, apiKey: env.CURSOR_API_KEY }, session, rules),
    };
  },
});

function findSdk(root: string): string | undefined {
  for (const from of [join(root, "package.json"), import.meta.url]) {
    try {
      return createRequire(from).resolve("@cursor/sdk");
    } catch {
      // It may be in the next place.
    }
  }
  return undefined;
}

function drive(
  { sdk, model, apiKey }: { sdk: string; model: string; apiKey?: string },
  { sandbox, definitions }: ConversationOptions,
  rules: string[],
): Driver {
  const stream = new CursorStream();
  // A skill is loaded by reading it, and `edit` is its one tool for writing.
  const tools = nativeTools(
    CURSOR_TOOLS,
    rules.map((rule) => (rule === "Skill" ? "Read" : rule === "Write" ? "Edit" : rule)),
  );
  const subagents = ofKind("agent", definitions).map(({ statedName, description, body }) => [
    statedName,
    { description, prompt: body },
  ]);
  const options: BridgeRequest["options"] = {
    apiKey,
    model: { id: model },
    tools,
    agents: Object.fromEntries(subagents),
    // The user is the fresh HOME, which holds the hooks.
    local: { cwd: sandbox.workspace, settingSources: ["project", "user"] },
  };
  return {
    files: { ".cursor/hooks.json": JSON.stringify({ version: 1, hooks: hooksOf(definitions, sandbox.workspace) }) },
    // The SDK runs commands with its own environment, so the key goes on stdin.
    env: { CURSOR_API_KEY: undefined },
    stream,
    launch(prompt, invoked) {
      // The SDK takes a prompt as it is, so what the editor does with `/name` is done here.
      const text = invoked ? `${invoked.body}\n\n${argumentsAfter(invoked.name, prompt)}` : prompt;
      const request: BridgeRequest = { sdk, options, resume: stream.sessionId, text };
      return { args: [], input: JSON.stringify(request), expands: true };
    },
  };
}

function hooksOf(definitions: Definition[], workspace: string): JsonObject {
  const events: Record<string, JsonObject[]> = {};
  for (const definition of definitions) {
    for (const handler of definition.hooks?.handlers ?? []) {
      const entry = { ...handler.source, command: hookLine(handler, definition, workspace) };
      events[handler.event] = [...(events[handler.event] ?? []), entry];
    }
  }
  return events;
}
