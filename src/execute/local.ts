import { adapterFor } from "../agent/adapters.js";
import type { Adapter, Agent } from "../agent/agent.js";
import { EXEC_PREFIX } from "../agent/exec.js";
import { type JsonModel, modelOfAgent, prepareJsonModel } from "../agent/json-model.js";
import { type LoginFile, watchLogins } from "../agent/login/files.js";
import { memberNames } from "../agent/panel.js";
import { checkTypesOf } from "../checks/index.js";
import type { PlugIn } from "../config/plug-ins.js";
import { UserError } from "../core/errors.js";
import { type Hash, hashOf } from "../core/hash.js";
import { isRealKey, isSetting, secretsWithin } from "../core/secret-parts.js";
import { Masker } from "../core/secrets.js";
import type { HookProtocol } from "../hooks/protocol.js";
import { digestOf } from "../sandbox/container/images.js";
import { inheritedVariables } from "../sandbox/environment.js";
import { createPolicy, type SandboxSettings } from "../sandbox/policy.js";
import type { Environment } from "../system/process.js";
import { pickVariables } from "../system/programs.js";
import { stampOfPrograms } from "../system/stamps.js";
import { needsOf } from "./agent-needs.js";
import { type Executor, type JobHost, runJob } from "./job.js";

/** Which agent and judge, as plain data. */
export interface ExecutorSpec {
  agent: string;
  model: string | null;
  /** Undefined is the agent itself. */
  judge: string | undefined;
  judgeModel: string | null;
  /** The extra variables that trials get. */
  variables: string[];
  /** A worker must have the same. */
  plugIns: Pick<PlugIn, "name" | "digest">[];
}

export interface LocalAgents {
  agent: Agent;
  judge: JsonModel | undefined;
  plugIns: PlugIn[];
}

export interface LocalHost {
  /** Where an `exec:` command's relative paths start. */
  root: string;
  env: Environment;
  plugIns: PlugIn[];
  /** Confines an `exec:` judge that is not the user's own. */
  judgeSandbox?: SandboxSettings;
}

/** Finds an agent and its judge on this machine, at no cost. A judge that cannot be one is refused here. */
export async function prepareAgents(
  spec: ExecutorSpec,
  { root, env, plugIns, judgeSandbox }: LocalHost,
): Promise<LocalAgents> {
  const { agent: name, model, judgeModel, variables } = spec;
  const setting = { name, model, env, root, plugIns };
  const agent = await adapterFor(name, plugIns).prepare(setting);
  const whyNoHooks = (protocol: HookProtocol): string | undefined =>
    agent.whyNot?.({ kind: "hook", isModelInvocable: false, protocol, allowedTools: null });
  agent.profile.foreignHooks = { claude: whyNoHooks("claude"), cursor: whyNoHooks("cursor") };
  if (spec.judge === "none") return { agent, plugIns, judge: undefined };

  const judgeName = spec.judge ?? name;
  const isOwnJudge = judgeName === name && (spec.judge === undefined || agent.ask !== undefined);
  if (!isOwnJudge || (judgeModel && !name.startsWith(EXEC_PREFIX))) {
    return {
      agent,
      plugIns,
      judge: await prepareJsonModel(
        { name: judgeName, model: judgeModel, env, root, plugIns },
        variables,
        judgeSandbox,
      ),
    };
  }
  const judge = modelOfAgent(agent, setting, variables);
  if (judge) return { agent, plugIns, judge };
  throw new UserError({
    code: "no-judge",
    message: `Some checks are sentences for a judge, and ${name}${model ? ` with the model "${model}"` : ""} cannot be one.`,
    fix: "Pass --judge claude, --judge builtin --judge-model <id> or --judge exec:<command>. --judge none skips those checks.",
  });
}

function adaptersOf(names: (string | undefined)[], plugIns: PlugIn[]): Adapter[] {
  return names.flatMap(memberNames).map((name) => adapterFor(name, plugIns));
}

/** The variables that carry the logins and endpoints of these agents and judges. */
export function loginVariables(names: (string | undefined)[], plugIns: PlugIn[]): string[] {
  return adaptersOf(names, plugIns).flatMap((adapter) => adapter.variables);
}

export function endpointVariables(names: (string | undefined)[], plugIns: PlugIn[]): string[] {
  return loginVariables(names, plugIns).filter((name) => name.endsWith("_URL"));
}

/** Masks every secret that a trial could be given: keys, `--env` values, logins in addresses, and login files. */
export function maskerFor(
  names: (string | undefined)[],
  variables: string[],
  env: Environment,
  plugIns: PlugIn[],
  found: LoginFile[] = [],
): Masker {
  const logins = loginVariables(names, plugIns);
  const keys = logins.filter((name) => /KEY|TOKEN|SECRET|HEADERS/.test(name) && isRealKey(env[name]));
  const wholes = Object.entries(pickVariables(env, [...keys, ...variables]))
    .filter(([name, value]) => !isSetting(name, value))
    .map(([name, value]) => ({ name, value }));
  // The address of a proxy or an endpoint is no secret, though its password is.
  const parts = Object.entries({ ...inheritedVariables(env), ...pickVariables(env, logins) }).flatMap(([name, text]) =>
    secretsWithin(text).map((value) => ({ name, value })),
  );
  const files = adaptersOf(names, plugIns).flatMap((adapter) => adapter.loginFiles?.(env) ?? []);
  return Masker.of([...wholes, ...parts], watchLogins([...files, ...found]));
}

/** What a machine gives its trials that their specs do not say. */
function machineStamp({ agent, plugIns }: LocalAgents, { env, variables }: SandboxSettings): Hash {
  const endpoints = endpointVariables([agent.profile.name], plugIns);
  return hashOf([stampOfPrograms(env), pickVariables(env, [...variables, ...endpoints]), agent.profile.choices]);
}

export function jobHostFor(
  agents: LocalAgents,
  sandbox: SandboxSettings,
  machine = (): Hash => machineStamp(agents, sandbox),
): JobHost {
  const { agent, judge, plugIns } = agents;
  const masker = maskerFor(
    [agent.profile.name, judge?.profile.name],
    [...sandbox.variables, ...(agent.profile.keyVariables ?? [])],
    sandbox.env,
    plugIns,
    agent.loginFiles,
  );
  return {
    agent,
    judge,
    masker,
    policy: createPolicy({ ...sandbox, env: { ...sandbox.env, ...agent.proxies } }, needsOf(agent.profile, sandbox)),
    gradingPolicy: createPolicy(sandbox),
    machine,
    types: checkTypesOf(plugIns),
  };
}

export function localExecutor(agents: LocalAgents, sandbox: SandboxSettings): Omit<Executor, "label"> {
  // Not before the first job, since the folder for sandboxes must exist before it can be hidden.
  let host: JobHost | undefined;
  // A worker outlives changes to its machine, and so looks each time. A run need not.
  let stamp: Hash | undefined;
  const machine = (): Hash => (stamp ??= machineStamp(agents, sandbox));
  const work: Executor["work"] = (job, context) => {
    host ??= jobHostFor(agents, sandbox, machine);
    return runJob(job, host, context);
  };
  const imageDigest: Executor["imageDigest"] = (spec, mayBuild, lent) =>
    digestOf(spec, { ...sandbox, ...lent }, mayBuild);
  return { agent: agents.agent, judge: agents.judge, sandbox: sandbox.mode, machine, imageDigest, work };
}
