// How each pinned agent is pointed at a scripted model, and how that model calls its tools.
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { serveModel } from "./claude.js";
import { CHECKOUT, pinnedAgent } from "./programs.js";
import { ownJudges, type Project } from "./project.js";
import type { ModelRequest, Reply, Script } from "./scripted-model.js";

export const KEY = "sk-dummy-key";

export const call = (name: string, input: unknown = {}, namespace?: string): Reply => ({
  calls: [{ name, input, namespace }],
});
export const workspaceOf = (request: ModelRequest) =>
  /\/[^\s"'<>]*\/(skilltrial-\w+|work)\/workspace/.exec(request.text)?.[0];

/** Calls an MCP tool by whatever name it is on offer under. */
const mcp = (_server, tool, input, request) => call(request.tools.find((name) => name.endsWith(tool)) ?? tool, input);

const CLAUDE_TOOLS = {
  mcp,
  read: (file_path) => call("Read", { file_path }),
  skill: (skill) => call("Skill", { skill }),
  write: (path, content, request) => call("Write", { file_path: `${workspaceOf(request)}/${path}`, content }),
  shell: (command) => call("Bash", { command }),
  delegate: (subagent_type) => [call("Agent", { subagent_type, prompt: "Review.", description: "Review" })],
};

export const AGENTS = {
  claude: {
    ...CLAUDE_TOOLS,
    env: (url) => ({ ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: url }),
    login: "claude auth login",
    ask: (question) =>
      call("AskUserQuestion", {
        questions: [
          {
            question,
            header: "Region",
            multiSelect: false,
            options: ["eu", "us"].map((label) => ({ label, description: label })),
          },
        ],
      }),
  },
  codex: {
    env: (url) => ({ OPENAI_API_KEY: KEY, OPENAI_BASE_URL: `${url}/v1` }),
    login: "codex login",
    read: (path) => call("exec_command", { cmd: `cat ${path}` }),
    mcp: (server, tool, input) =>
      call("exec", `text(await tools.mcp__${server.replace("-", "_")}__${tool}(${JSON.stringify(input)}))`),
    skill: (name) => call("exec_command", { cmd: `sed -n 1,200p .agents/skills/${name}/SKILL.md` }),
    write: (path, content) =>
      call(
        "exec",
        `text(await tools.apply_patch(${JSON.stringify(`*** Begin Patch\n*** Add File: ${path}\n+${content}*** End Patch`)}))`,
      ),
    shell: (cmd) => call("exec_command", { cmd }),
    delegate: (agent_type) => [
      call("spawn_agent", { agent_type, task_name: "review", message: "Review.", fork_turns: "none" }, "collaboration"),
      call("wait_agent", {}, "collaboration"),
    ],
    ask: (title) => call("request_user_input_async", { questions: [{ title }] }),
  },
  gemini: {
    env: (url) => ({ GEMINI_API_KEY: KEY, GOOGLE_GEMINI_BASE_URL: url, GEMINI_MODEL: "gemini-2.5-pro" }),
    login: "GEMINI_API_KEY",
    mcp,
    read: (file_path) => call("read_file", { file_path }),
    skill: (name) => call("activate_skill", { name }),
    write: (file_path, content) => call("write_file", { file_path, content }),
    shell: (command) => call("run_shell_command", { command }),
    delegate: (agent_name) => [call("invoke_agent", { agent_name, prompt: "Review." })],
    report: (result) => call("complete_task", { result }),
  },
  opencode: {
    env: (url) => ({ OPENAI_API_KEY: KEY, OPENAI_BASE_URL: `${url}/v1` }),
    flags: ["--model", "openai/scripted"],
    login: "opencode auth login",
    mcp,
    read: (filePath) => call("read", { filePath }),
    skill: (name) => call("skill", { name }),
    write: (filePath, content) => call("write", { filePath, content }),
    shell: (command) => call("bash", { command }),
    delegate: (subagent_type) => [call("task", { subagent_type, prompt: "Review.", description: "Review" })],
  },
  "opencode-2": {
    agent: "opencode",
    env: (url) => ({ OPENAI_API_KEY: KEY, OPENAI_BASE_URL: `${url}/v1` }),
    flags: ["--model", "openai/scripted"],
    login: "opencode auth login",
    // Its model calls a server from a script, unless `allowed_tools` has taken that tool away.
    mcp: (server, tool, input, request) =>
      request.tools.includes("execute")
        ? call("execute", { code: `return await tools["${server}"].${tool}(${JSON.stringify(input)})` })
        : mcp(server, tool, input, request),
    read: (path) => call("read", { path }),
    skill: (id) => call("skill", { id }),
    write: (path, content) => call("write", { path, content }),
    shell: (command) => call("shell", { command }),
    delegate: (agent) => [call("subagent", { agent, prompt: "Review.", description: "Review" })],
    ask: (question) =>
      call("question", { questions: [{ question, header: "Region", options: [{ label: "us", description: "us" }] }] }),
  },
  copilot: {
    env: (url) => ({
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: KEY,
      COPILOT_OFFLINE: "true",
      COPILOT_MODEL: "scripted",
      // Shared between tests, since it unpacks 235 MB there.
      XDG_CACHE_HOME: join(CHECKOUT, "test/agents/node_modules/.cache"),
    }),
    login: "copilot login",
    mcp,
    read: (path) => call("view", { path }),
    skill: (skill) => call("skill", { skill }),
    write: (path, file_text, request) => call("create", { path: `${workspaceOf(request)}/${path}`, file_text }),
    shell: (command) => call("bash", { command, description: "Run" }),
    delegate: (agent_type) => [call("task", { agent_type, prompt: "Review.", description: "Review", name: "review" })],
  },
  builtin: {
    ...CLAUDE_TOOLS,
    env: (url) => ({ OPENAI_API_KEY: KEY, OPENAI_BASE_URL: `${url}/v1` }),
    flags: ["--model", "openai:scripted"],
    login: "OPENAI_API_KEY",
    delegate: (subagent_type) => [call("Task", { subagent_type, prompt: "Review." })],
    ask: (question) => call("AskUserQuestion", { question }),
  },
};

/** The name for `--agent`, which two versions may share. */
export const agentOf = (name: string): string => AGENTS[name]?.agent ?? name;

/** Puts pinned agents on the project's PATH, with a dummy key and one scripted model. */
export async function useAgents(project: Project, names: string[], script: Script) {
  const model = await serveModel(script);
  mkdirSync(project.bin, { recursive: true });
  // OpenCode needs ripgrep, and Cursor's SDK ships one.
  for (const program of [...names.filter((name) => name !== "builtin"), "rg"])
    symlinkSync(pinnedAgent(program), join(project.bin, agentOf(program)));
  for (const name of names) Object.assign(project.env, AGENTS[name].env(model.url));
  return model;
}

export function runOn(project: Project, name: string, ...args: string[]) {
  const agent = agentOf(name);
  const flags = ["--agent", agent, "--judge", agent, "--sandbox", "os", "--trials", "1", "-j", "2", "--no-save"];
  return project.cli("run", "--json", ...flags, ...(AGENTS[name]?.flags ?? []), ...ownJudges(args));
}
