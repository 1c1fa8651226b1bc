import { type OfferedServer, plainServerName } from "../../../mcp/access.js";

/**
 * The text of a plug-in that holds a prompt back until the MCP servers' tools are on offer. OpenCode would send it at once, and
 * only a plug-in can see its list of tools. Tools that are missing five seconds after the last server has connected were refused.
 */
export function mcpWait(servers: OfferedServer[]): string {
  const withTools = servers.filter(({ tools }) => tools.length > 0).map(({ name }) => plainServerName(name));
  return `const pause = () => new Promise((resolve) => setTimeout(resolve, 25));
export default {
  id: "skilltrial.mcp-wait",
  async setup({ mcp, tool, session }) {
    const named = async (state) => (await mcp.list()).data.flatMap(({ name, status }) => (status.status === state ? name : []));
    await session.hook("prompt", async () => {
      while ((await named("pending")).length > 0) await pause();
      const awaited = (await named("connected")).filter((name) => ${JSON.stringify(withTools)}.includes(name));
      for (const end = Date.now() + 5000; Date.now() < end; await pause()) {
        const offered = (await tool.list()).map(({ options }) => options?.namespace);
        if (awaited.every((name) => offered.includes(name))) return;
      }
    });
  },
};
`;
}
