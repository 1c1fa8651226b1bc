import { UserError } from "../core/errors.js";
import { hashOf } from "../core/hash.js";
import { extractJson, type JsonObject } from "../core/json.js";
import { endOf, oneLine } from "../core/text.js";
import type { JudgeRef } from "../core/trial.js";
import { UNKNOWN_USAGE } from "../core/usage.js";
import { createPolicy, defaultParent, type SandboxSettings } from "../sandbox/policy.js";
import { withSandbox } from "../sandbox/sandbox.js";
import { type Finished, type FinishOptions, finish, onAbort, start } from "../system/process.js";
import { adapterFor } from "./adapters.js";
import type { Agent, AgentSetting, ModelAnswer, ModelQuestion } from "./agent.js";
import { EXEC_PREFIX, resolveCommand } from "./exec.js";
import { panelMembers, panelOf } from "./panel.js";

/** The same question for a program and for a model. */
export interface JsonQuestion {
  /** What an `exec:` program reads on stdin. */
  request: JsonObject;
  forModel: ModelQuestion;
  /** Holds the files that `request` names, which a confined program may then read. */
  folder?: string;
  /** Which member of a panel is asked, counting from 0. */
  member?: number;
}

/** For a task other than judging. A program is given the whole prompt, and `facts` besides. */
export function questionFor(task: string, forModel: ModelQuestion, facts: JsonObject = {}): JsonQuestion {
  const { system, prompt } = forModel;
  // Claude Code refuses a schema that names the draft which zod writes.
  const { $schema: _draft, ...schema } = forModel.schema;
  return { forModel: { ...forModel, schema }, request: { ...facts, task, prompt: `${system}\n\n${prompt}`, schema } };
}

export interface JudgeProfile extends JudgeRef {
  billing: string;
  mayFallBack?: boolean;
  seesImages?: boolean;
  reportsCost?: boolean;
  /** Of a panel. */
  members?: JudgeProfile[];
}

/** A model, or a program in its place, that answers with JSON. It serves as judge, drafter or proposer. */
export interface JsonModel {
  profile: JudgeProfile;
  /** The answer is not yet validated. */
  ask(question: JsonQuestion, signal: AbortSignal): Promise<ModelAnswer>;
}

/** `variables` are the extra ones that `--env` lets through. `sandbox` confines an `exec:` judge. */
export async function prepareJsonModel(
  setting: AgentSetting,
  variables: string[],
  sandbox?: SandboxSettings,
): Promise<JsonModel> {
  const members = panelMembers(setting.name, setting.model)?.map((member) =>
    prepareJsonModel({ ...setting, ...member }, variables, sandbox),
  );
  if (members) return panelOf(setting.name, await Promise.all(members));
  if (setting.name.startsWith(EXEC_PREFIX)) return programAsModel(setting, sandbox);
  const agent = await adapterFor(setting.name, setting.plugIns).prepare(setting);
  const judge = modelOfAgent(agent, setting, variables);
  if (judge) return judge;
  const message = `${setting.name} with the model "${setting.model}" cannot judge.`;
  throw new UserError({ code: "no-judge", message, fix: "Name a real model with --judge-model." });
}

/** An agent's model as the judge, in an empty folder with a fresh HOME. It has no tools to confine. */
export function modelOfAgent(agent: Agent, { env, root }: AgentSetting, variables: string[]): JsonModel | undefined {
  const ask = agent.ask?.bind(agent);
  if (!ask) return undefined;
  const { name, model, mayFallBack, version, billing, seesImages, reportsCost, choices = {} } = agent.profile;
  const policy = createPolicy({ mode: "dir", parent: defaultParent(root), env, variables, hidden: [] });
  return {
    profile: { name, model, mayFallBack, version, billing, seesImages, reportsCost, choices: hashOf(choices) },
    ask: ({ forModel }, signal) =>
      withSandbox(policy, (sandbox) => {
        const answer = ask(forModel, sandbox, signal);
        return answer.finally(onAbort(signal, () => sandbox.interrupt()));
      }),
  };
}

/** The user's own program runs in the repository with their environment, keys included. Anyone else's is confined. */
async function programAsModel({ name, model, env, root }: AgentSetting, sandbox?: SandboxSettings): Promise<JsonModel> {
  const { argv, files, version } = await resolveCommand(name, root, env);
  const own = { SKILLTRIAL_MODEL: model ?? undefined };
  const policy = sandbox && createPolicy(sandbox, { programs: files });
  const execute = (options: FinishOptions, readable: string[]): Promise<Finished> =>
    policy
      ? withSandbox(policy, (folder) => finish(folder.start(argv, own, { readable }), options))
      : finish(start({ argv, cwd: root, env: { ...env, ...own } }), options);
  return {
    profile: { name, model, version, billing: "whatever the command uses" },
    async ask({ request, folder }, signal) {
      const { code, stdout, stderr } = await execute(
        { input: JSON.stringify(request), signal },
        folder ? [folder] : [],
      );
      if (code === 0) return { value: extractJson(stdout) ?? stdout, usage: UNKNOWN_USAGE };
      const said = oneLine(endOf(stderr, 300), 300);
      return { fault: "other", message: `it exited with ${code}${said && `: ${said}`}`, usage: UNKNOWN_USAGE };
    },
  };
}
