import type { PlugIn } from "../config/plug-ins.js";
import { registered } from "../config/plug-ins.js";
import { UserError } from "../core/errors.js";
import { nearest } from "../core/text.js";
import type { Environment } from "../system/process.js";
import type { Adapter } from "./agent.js";
import { builtinAdapter } from "./builtin/adapter.js";
import { claudeAdapter } from "./claude/adapter.js";
import { codexAdapter, codexWithProfile } from "./codex/adapter.js";
import { copilotAdapter } from "./copilot/adapter.js";
import { cursorAdapter } from "./cursor/adapter.js";
import { EXEC_PREFIX, execAdapter } from "./exec.js";
import { geminiAdapter } from "./gemini/adapter.js";
import { noAgent } from "./none.js";
import { openCodeAdapter } from "./opencode/adapter.js";
import { ORACLE, oracleAdapter } from "./oracle.js";

/** In the order in which a default is looked for. */
export const ADAPTERS: Record<string, Adapter> = {
  claude: claudeAdapter,
  codex: codexAdapter({ showsDescriptions: false }),
  "codex:descriptions": codexAdapter({ showsDescriptions: true }),
  gemini: geminiAdapter,
  opencode: openCodeAdapter,
  copilot: copilotAdapter,
  cursor: cursorAdapter,
  builtin: builtinAdapter,
  none: noAgent,
  [ORACLE]: oracleAdapter,
};

export function adapterFor(name: string, plugIns: PlugIn[] = []): Adapter {
  const adapters = registered("agents", new Map(Object.entries(ADAPTERS)), plugIns);
  const adapter = name.startsWith(EXEC_PREFIX) ? execAdapter : (adapters.get(name) ?? codexWithProfile(name));
  if (adapter) return adapter;
  const names = [...adapters.keys()];
  const meant = nearest(name, names);
  const fix = meant ? `Did you mean "${meant}"?` : `Use ${names.join(", ")}, codex:profile=<name> or exec:<command>.`;
  throw new UserError({ code: "unknown-agent", message: `There is no agent named "${name}".`, fix });
}

export function firstInstalledAgent(env: Environment): string {
  const name = Object.keys(ADAPTERS).find((each) => ADAPTERS[each]?.isInstalled(env));
  if (name) return name;
  throw new UserError({
    code: "no-agent",
    message: "No coding agent is installed.",
    fix: 'Install one ("npm install -g @anthropic-ai/claude-code"), or pass --agent builtin --model <id>, or --agent exec:<command>.',
  });
}
