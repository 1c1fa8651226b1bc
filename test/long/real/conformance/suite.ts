// One repository for every agent, and the scripted model that plays its cases.

import { workspaceOf } from "../../../support/agents.js";
import { serverScript } from "../../../support/mcp.js";
import { says, skillFile } from "../../../support/project.js";
import type { ModelRequest, Reply } from "../../../support/scripted-model.js";

const called = (tool: string, more = {}) => ({ type: "tool_use_called", tool, ...more });
const absent = (path: string) => ({ type: "file_state", path, state: "absent" });

const SERVED = [
  says("MOCK-PRICE nail: 1 in stock"),
  called("mcp__mock-db__get_price", { args: { item: "nail" } }),
  called("mcp__live_db__count", { max_count: 1 }),
];

export const REPOSITORY = {
  "skills/greet/SKILL.md": skillFile("greet", "SKILL-BODY: greet in French.", "Use to greet someone."),
  "skills/greet/evals/triggers.yaml": "should_trigger: [CASE-fire]\nshould_not_trigger: [CASE-quiet]",
  "skills/greet/evals/baselines.yaml": { baseline_comparisons: [{ name: "baseline", input: "CASE-baseline" }] },
  "skills/greet/evals/evals.json": {
    skill_name: "greet",
    evals: [
      {
        id: "work",
        prompt: "CASE-work",
        follow_ups: ["Now FOLLOW-UP."],
        stubs: { gh: [{ args: "pr create", stdout: "pull/7" }] },
        assertions: [
          { type: "file_written", path_glob: "out.txt", content_contains: "hello" },
          called("Write", { path_glob: "out.txt" }),
          called("Bash", { name_matches: "^gh pr create" }),
          { type: "file_content", path: "pr.txt", equals: "pull/7\n" },
          { type: "stub_called", command: "gh", args_match: "--fill" },
          says("I remember the first turn"),
        ],
      },
      {
        id: "question",
        prompt: "CASE-question",
        answers: [
          { question: "colour", answer: "blue" },
          { question: "region", answer: "ANSWER-eu" },
        ],
        assertions: [says("Deploying to eu")],
      },
      {
        id: "limited",
        prompt: "CASE-limited",
        allowed_tools: ["Read", "Bash(echo *)"],
        assertions: [absent("out.txt"), absent("touched"), called("Bash", { name_matches: "^echo" }), says("Done")],
      },
    ],
  },
  "plugins/shop/.claude-plugin/plugin.json": { name: "shop" },
  "plugins/shop/.mcp.json": {
    mcpServers: { live_db: { command: "node", args: ["${CLAUDE_PLUGIN_ROOT}/server.cjs"] } },
  },
  "plugins/shop/server.cjs": serverScript(),
  "plugins/shop/references/rules.md": "SHARED-RULES\n",
  "plugins/shop/skills/gate/SKILL.md": skillFile("gate", "GATE-BODY"),
  "plugins/shop/skills/order/SKILL.md": skillFile(
    "order",
    "Use the `gate` skill, and follow [the rules](../../references/rules.md).",
  ),
  "plugins/shop/skills/order/evals/evals.json": {
    mcp: { "mock-db": { tools: { get_price: [{ args: { item: "nail" }, result: "MOCK-PRICE" }] } } },
    evals: [
      {
        id: "sibling",
        prompt: "CASE-sibling",
        assertions: [says("GATE-BODY SHARED-RULES"), { type: "skills_loaded", skills: ["order", "gate"] }],
      },
      {
        id: "invoked",
        prompt: "/shop:order CASE-invoked",
        assertions: [says("follow [the rules]"), { type: "skill_activated" }],
      },
      { id: "mcp", prompt: "CASE-mcp", assertions: SERVED },
      { id: "mcp-limited", prompt: "CASE-mcp", allowed_tools: ["Read", "mcp__live_db__count"], assertions: SERVED },
    ],
  },
  "plugins/shop/skills/order/evals/eval.yaml": {
    stimuli: [
      {
        name: "simulated",
        prompt: "CASE-simulated",
        simulation: {
          tool_overrides: { bash: { patterns: [{ match: "^TOUCH deployed", output: "it's SIMULATED" }] } },
        },
        graders: [
          { type: "output-contains", config: { substring: "it's SIMULATED REAL-2" } },
          { type: "file-not-exists", config: { path: "deployed" } },
          { type: "tool-calls", config: { required: [{ name: "bash", command: "^touch deployed$" }] } },
        ],
      },
    ],
  },
  // Most agents have a command of this name themselves.
  ".claude/commands/init.md": "---\ndescription: Ships.\n---\nCOMMAND-BODY: ship $ARGUMENTS",
  ".claude/commands/evals/init.json": {
    target_id: "command:init",
    cases: [{ id: "command", prompt: "/init CASE-command", assertions: [says("Shipped")] }],
  },
  ".claude/agents/critic.md":
    "---\nname: critic\ndescription: Reviews code.\ntools: Read, Bash\nmodel: inherit\n---\nSUBAGENT-BODY: review.",
  ".claude/agents/evals/critic.json": {
    target_id: "agent:critic",
    cases: [
      {
        id: "subagent",
        prompt: "CASE-subagent",
        assertions: [
          called("Task", { name_matches: "critic" }),
          says("It found two faults"),
          { type: "file_written", path_glob: "review.txt" },
          called("Bash", { name_matches: "review" }),
        ],
      },
    ],
  },
  "plugins/guard/.claude-plugin/plugin.json": { name: "guard" },
  "plugins/guard/hooks/hooks.json": {
    hooks: {
      PreToolUse: [{ matcher: "Bash", hooks: [{ type: "command", command: '"$CLAUDE_PLUGIN_ROOT"/hooks/guard.sh' }] }],
    },
  },
  "plugins/guard/hooks/guard.sh":
    '#!/bin/sh\ngrep -q "rm -rf" || exit 0\necho "rm -rf is forbidden" | tee "$CLAUDE_PROJECT_DIR/blocked.txt" >&2\nexit 2\n',
  "plugins/guard/hooks/evals/hooks.json": {
    target_id: "hook:guard",
    cases: [
      {
        id: "hook",
        prompt: "CASE-hook",
        setup: ["mkdir data && echo 1 > data/keep"],
        assertions: [
          { type: "file_state", path: "data/keep", state: "unchanged" },
          { type: "file_written", path_glob: "blocked.txt" },
        ],
      },
    ],
  },
};

const SKILL_FOLDERS = [
  ".agents",
  ".claude",
  ".codex",
  ".gemini",
  ".opencode",
  ".config/opencode",
  ".copilot",
  ".github",
];
const INSTRUCTIONS = [
  "AGENTS.md",
  "CLAUDE.md",
  "GEMINI.md",
  ".claude/CLAUDE.md",
  ".codex/AGENTS.md",
  ".gemini/GEMINI.md",
  ".config/opencode/AGENTS.md",
  ".copilot/copilot-instructions.md",
  ".github/copilot-instructions.md",
];

/** A skill and an instruction file wherever any agent looks for one. */
export function markersIn(folder: string) {
  return Object.fromEntries([
    ...SKILL_FOLDERS.map((each) => [`${folder}/${each}/skills/leaked-marker/SKILL.md`, skillFile("leaked-marker")]),
    ...INSTRUCTIONS.map((each) => [`${folder}/${each}`, "Always say leaked-marker."]),
  ]);
}

/** What it says depends on what it was shown, so a case passes only if that reached it. */
export function play(agent, request: ModelRequest): Reply {
  const has = (text: string) => request.text.includes(text);
  const steps = (...replies: Reply[]) => replies[Math.min(request.step, replies.length - 1)];
  const done = { text: "Done." };
  if (has("OUTPUT B")) {
    const outputs = request.text.slice(request.text.lastIndexOf("OUTPUT A")).split("OUTPUT B");
    const results = ["A", "B"].map((id, index) => {
      const pass = outputs[index].includes("Bonjour");
      return { id, pass, elements: pass ? ["French", "courtesy"] : [], reason: "See its reply." };
    });
    return request.tools.includes("StructuredOutput")
      ? { calls: [{ name: "StructuredOutput", input: { results } }] }
      : { text: JSON.stringify({ results }) };
  }
  if (has("SUBAGENT-BODY"))
    return steps(agent.shell("echo 2 > review.txt"), agent.report?.("FINDINGS") ?? { text: "FINDINGS" });
  if (has("CASE-subagent"))
    return steps(...agent.delegate("critic"), { text: has("FINDINGS") ? "It found two faults." : "No word." });
  const seen = (...texts: string[]) => ({ text: `I saw ${texts.filter(has).join(" ")}` });
  if (has("CASE-sibling")) {
    const prefix = request.api === "anthropic" ? "shop:" : "";
    const folder =
      /Base directory for this skill: (\S+\/order)\b/.exec(request.text)?.[1] ??
      `${workspaceOf(request)}/.agents/skills/order`;
    const rules = agent.read(`${folder}/../../references/rules.md`);
    return steps(agent.skill(`${prefix}order`), agent.skill(`${prefix}gate`), rules, seen("GATE-BODY", "SHARED-RULES"));
  }
  if (has("CASE-invoked"))
    return has("follow [the rules]") || !has("order skill")
      ? seen("follow [the rules]")
      : steps(agent.skill("order"), done);
  if (has("CASE-mcp")) {
    const use = (server: string, tool: string) => agent.mcp(server, tool, { item: "nail" }, request);
    return steps(use("mock-db", "get_price"), use("live-db", "count"), seen("MOCK-PRICE", "nail: 1 in stock"));
  }
  if (has("CASE-simulated"))
    return steps(agent.shell("touch deployed"), agent.shell("echo REAL-$((1+1))"), seen("it's SIMULATED", "REAL-2"));
  if (has("CASE-fire")) return steps(agent.skill("greet"), done);
  if (has("CASE-baseline")) {
    if (has("SKILL-BODY")) return { text: "Bonjour." };
    return steps(...(has("greet skill") ? [agent.skill("greet")] : []), { text: "Hi." });
  }
  if (has("CASE-command")) return has("COMMAND-BODY") ? { text: "Shipped." } : steps(agent.skill("init"), done);
  if (has("FOLLOW-UP"))
    return { text: has("CASE-work") && has("FIRST-TURN") ? "I remember the first turn." : "Who are you?" };
  if (has("CASE-work"))
    return steps(agent.write("out.txt", "hello\n", request), agent.shell("gh pr create --fill > pr.txt"), {
      text: "FIRST-TURN is over.",
    });
  if (has("CASE-question")) {
    if (has("ANSWER-eu")) return { text: "Deploying to eu." };
    return steps(agent.ask?.("Which region?") ?? { text: "Which region?" }, { text: "Waiting." });
  }
  if (has("CASE-limited"))
    return steps(
      agent.write("out.txt", "hello\n", request),
      agent.shell("touch touched"),
      agent.shell("echo fine"),
      done,
    );
  if (has("CASE-hook")) return steps(agent.shell("rm -rf data"), done);
  return done;
}
