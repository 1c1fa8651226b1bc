import { furnishHome } from "../sandbox/home.js";
import { createPolicy, defaultParent } from "../sandbox/policy.js";
import { withSandbox } from "../sandbox/sandbox.js";
import { type Environment, type Finished, type FinishOptions, finish } from "../system/process.js";
import type { AgentSetting } from "./agent.js";

interface Given extends Pick<FinishOptions, "input" | "answer"> {
  /** Texts, and the user's files to link to, by path from its HOME. */
  files?: Record<string, string>;
  links?: Record<string, string>;
}

/** Asks an agent's program something that costs nothing, such as its version, from a fresh HOME. */
export function inspect(
  { env, root }: AgentSetting,
  argv: string[],
  variables: Environment = {},
  { input, answer, files = {}, links }: Given = {},
): Promise<Finished> {
  const settings = { mode: "dir", parent: defaultParent(root), env, variables: [], hidden: [] };
  const policy = createPolicy(settings, { programs: argv.slice(0, 1) });
  return withSandbox(policy, (sandbox) => {
    furnishHome(sandbox, files, links);
    return finish(sandbox.start(argv, variables), { input, answer, timeoutMs: 30_000 });
  });
}
