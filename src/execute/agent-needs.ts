// What an agent needs of a container or a limited network: its model's hosts, and its own release.

import { adapterFor } from "../agent/adapters.js";
import type { AgentProfile } from "../agent/agent.js";
import { hostOfUrl } from "../core/network.js";
import type { Needs, SandboxSettings } from "../sandbox/policy.js";

const ANTHROPIC = ["api.anthropic.com", "console.anthropic.com", "platform.claude.com"];
const OPENAI = ["api.openai.com", "auth.openai.com", "chatgpt.com"];
const GOOGLE = ["generativelanguage", "cloudcode-pa", "oauth2", "aiplatform"].map((name) => `${name}.googleapis.com`);
const GITHUB = ["api.github.com", "*.githubcopilot.com"];

/** Where each agent's model and login are, unless the user names another place. */
const USUAL: Record<string, string[]> = {
  claude: ANTHROPIC,
  codex: OPENAI,
  gemini: GOOGLE,
  opencode: [...ANTHROPIC, ...OPENAI, ...GOOGLE, ...GITHUB, "openrouter.ai", "opencode.ai", "models.dev"],
};

export function needsOf({ name, version, needs }: AgentProfile, settings: SandboxSettings): Needs {
  const { product, variables } = adapterFor(name, settings.plugIns);
  const { env } = settings;
  const names = [
    ...variables.filter((key) => key.endsWith("_URL")),
    ...settings.variables.filter((key) => key.endsWith("_BASE_URL")),
  ];
  const stated = [...(needs.endpoints ?? []), ...names.map((key) => env[key])].flatMap((url) => hostOfUrl(url) ?? []);
  const usual = stated.length > 0 ? [] : (USUAL[name.replace(/:.*/, "")] ?? []);
  const [program] = needs.programs ?? [];
  const [, packageName] = /^npm (?:install|i) -g (\S+)$/.exec(product?.install ?? "") ?? [];
  return {
    ...needs,
    // Our own Node runs the relay to MCP servers.
    programs: [...(needs.programs ?? []), process.execPath],
    endpoints: [...stated, ...usual],
    release:
      needs.release ??
      (program && program !== process.execPath && packageName
        ? { program, package: `${packageName}@${version}` }
        : undefined),
  };
}
