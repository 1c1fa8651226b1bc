import { adapterFor } from "../agent/adapters.js";
import type { Agent } from "../agent/agent.js";
import { exposureIn, sentencesOf } from "../agent/login/exposure.js";
import { coversHost, hostOfUrl } from "../core/network.js";
import type { Ending, TrialSpec } from "../core/trial.js";
import { ContainerFault } from "../sandbox/container/engine.js";
import { unconfined } from "../sandbox/policy.js";
import { Sandbox, type SandboxPolicy } from "../sandbox/sandbox.js";
import type { BlobStore } from "../store/blobs.js";
import { serversOf } from "./servers.js";

interface Host {
  agent: Agent;
  policy: SandboxPolicy;
  blobs: BlobStore;
  signal: AbortSignal;
}

/** The sandbox that a trial asks for. If that cannot be had, the ending says why, and nothing may be run in the one that is given. */
export async function openSandbox(spec: TrialSpec, host: Host): Promise<{ sandbox: Sandbox; ending?: Ending }> {
  const refuse = async (ending: Ending): ReturnType<typeof openSandbox> => ({
    sandbox: await Sandbox.open(unconfined(host.policy)),
    ending,
  });
  if (spec.container && spec.staging?.runner)
    return refuse({ status: "skipped", reason: "a runner case needs the checkout, which a container does not have" });
  try {
    const policy = spec.container ? await containerPolicy(spec, spec.container, host) : host.policy;
    const flaw = spec.network && whyNoLimit(policy, host.agent);
    if (flaw)
      return await refuse({ status: "error", fault: "machine", reason: `the network cannot be limited: ${flaw}` });
    const env = { ...policy.env, ...spec.conditions?.env };
    const sandbox = await Sandbox.open(Object.assign({}, policy, { env, network: spec.network }));
    return { sandbox, ending: barredServer(spec, sandbox) };
  } catch (error) {
    if (!(error instanceof ContainerFault)) throw error;
    return refuse({ status: "error", fault: "machine", reason: error.message });
  }
}

/** Stops the run where the agent's login cannot be kept from a trial. A hook's event starts no agent. */
export async function loginRefusal(spec: TrialSpec, agent: Agent, sandbox: Sandbox): Promise<Ending | undefined> {
  const found = spec.staging?.event && sandbox.mode === "os" ? undefined : await exposureIn(sandbox, agent);
  return found && { status: "error", fault: "auth", reason: sentencesOf(found) };
}

async function containerPolicy(
  { arm, target, world }: TrialSpec,
  spec: NonNullable<TrialSpec["container"]>,
  host: Host,
): Promise<SandboxPolicy> {
  const own = target.kind === "skill" ? [target.name] : [];
  // The image's copies are of the working tree, and a trial may be of an older or a mutated revision.
  const mayDiffer = arm === "old" || spec.skills?.includes(target.name);
  const baked =
    arm === "without"
      ? { skills: [...own, ...(spec.skills ?? [])] }
      : mayDiffer && own.length > 0
        ? { skills: own, revision: world.installs[0]?.tree }
        : { skills: [] };
  const binds = world.mounts.map(({ source, hidden }) => ({ source, hidden }));
  const { inContainer } = await import("../sandbox/container/policy.js");
  return inContainer(host.policy, { spec, binds, ...baked }, host);
}

function whyNoLimit({ canLimitNetwork, mode, settings }: SandboxPolicy, { profile }: Agent): string | undefined {
  if (!canLimitNetwork) return `the ${mode} sandbox has no means to here; use --sandbox container`;
  const { product } = adapterFor(profile.name, settings.plugIns);
  return product?.isUnverified ? `it is not known how ${product.title} reaches its model through a proxy` : undefined;
}

/** A remote server is called by skilltrial, from outside the sandbox. */
function barredServer(spec: TrialSpec, sandbox: Sandbox): Ending | undefined {
  const { network } = spec;
  for (const { name, live, mock } of network ? serversOf(spec, sandbox) : []) {
    if (!live || !("url" in live) || (mock && mock.otherwise !== "live")) continue;
    const host = hostOfUrl(live.url) ?? "its host";
    if (!network?.some((pattern) => coversHost(pattern, host)))
      return { status: "skipped", reason: `the live MCP server "${name}" is outside the network limit; allow ${host}` };
  }
  return undefined;
}
