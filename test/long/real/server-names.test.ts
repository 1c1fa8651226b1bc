// MCP servers whose names an agent would take for one.
import { expect, test } from "vitest";
import { AGENTS, runOn, useAgents } from "../../support/agents.js";
import { serverScript } from "../../support/mcp.js";
import { needsBubblewrap } from "../../support/programs.js";
import { createProject, outcomes, skillWith } from "../../support/project.js";

/** Each server with its tool. Checks spell the first two servers alike, so those have different tools. */
const SERVERS = { "my.shop": "weigh", my_shop: "count", "my-shop": "count", myshop: "count" };

test.for(Object.keys(AGENTS))("%s gets each of the servers whose names differ only in signs", async (name, context) => {
  needsBubblewrap(context);
  const servers = Object.entries(SERVERS);
  const assertions = servers.map(([server, tool]) => ({
    type: "tool_use_called",
    tool: `mcp__${server.replace(".", "_")}__${tool}`,
  }));
  const mcpServers = servers.map(([server]) => [
    server,
    { command: "node", args: [`\${CLAUDE_PLUGIN_ROOT}/${server}.cjs`] },
  ]);
  const project = createProject({
    ".claude-plugin/plugin.json": { name: "kit" },
    ".mcp.json": { mcpServers: Object.fromEntries(mcpServers) },
    ...Object.fromEntries(
      servers.map(([server, tool]) => [`${server}.cjs`, serverScript(`return "from<${server}>"`, [tool])]),
    ),
    ...skillWith([{ prompt: "Go.", assertions }]),
  });
  const model = await useAgents(project, [name], ({ step, text, tools }) => {
    if (step > 0) return { text: "Done." };
    const everyTool = "for (const { name } of ALL_TOOLS) if (/shop/.test(name)) text(await tools[name]({}));";
    if (name === "codex") return { calls: [{ name: "exec", input: everyTool }] };
    // OpenCode 2 lists them in its prompt, to be called from a script.
    const listed = text.match(/tools\S*shop\S*(?=\()/g)?.map((tool) => `await ${tool}({})`);
    if (name === "opencode-2") return { calls: [{ name: "execute", input: { code: `return [${listed}]` } }] };
    return { calls: tools.filter((tool) => tool.includes("shop")).map((tool) => ({ name: tool, input: {} })) };
  });
  const { cases, checks } = await runOn(project, name);
  expect(outcomes(checks), JSON.stringify(cases[0].reason ?? checks)).toEqual(servers.map(() => "pass"));
  expect(new Set(model.requests.at(-1).text.match(/(?<=from<)[^>]+/g))).toEqual(new Set(Object.keys(SERVERS)));
});
