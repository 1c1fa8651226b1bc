import { COMMON_TOOLS } from "../../core/event.js";
import { findProgram } from "../../system/programs.js";
import type { Product } from "../agent.js";
import { whyUnenforced } from "../allowed-tools.js";
import { headlessAdapter } from "../headless/adapter.js";
import { locate } from "../program.js";
import { loginFiles } from "./config.js";
import { setUpVersion1 } from "./v1/setup.js";
import { setUpVersion2 } from "./v2/setup.js";
import { COMMON_KEYS, QUIET } from "./variables.js";

const OPENCODE: Product = {
  title: "OpenCode",
  install: "npm install -g opencode-ai",
  login: 'Run "opencode auth login", or set the key of the model\'s provider',
  tested: "1.19.5",
};

/** The user's own OpenCode. Version 2 replaces some of what is said here. */
export const openCodeAdapter = headlessAdapter({
  product: OPENCODE,
  reportsCost: true,
  efforts: "any",
  variables: [...COMMON_KEYS, "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"],
  keyFix: "Put your provider's key in its config, with a baseURL",
  loginFiles,
  isInstalled: (env) => findProgram("opencode", env) !== undefined,
  tools: { usual: [...COMMON_TOOLS, "WebFetch"], further: ["WebSearch"] },
  scriptedTools: ["Bash"],
  unseen: {
    tools: { AskUserQuestion: "OpenCode 1 has no question tool when it runs headless" },
    after: { Task: "OpenCode 1 does not report a subagent's calls" },
  },
  whyNot: ({ kind, allowedTools }) =>
    kind === "hook"
      ? "OpenCode does not run hooks that are written for Claude Code or Cursor"
      : whyUnenforced("OpenCode", allowedTools, ["Write", "Edit", "WebFetch"]),

  async setUp(setting) {
    const program = await locate("opencode", OPENCODE, setting, QUIET);
    const setup = await (Number.parseInt(program.version, 10) >= 2 ? setUpVersion2 : setUpVersion1)(program, setting);
    if (!findProgram("rg", setting.env))
      setup.notes.push("OpenCode needs ripgrep, and will download it in every trial that uses it: put rg on PATH.");
    return setup;
  },
});
