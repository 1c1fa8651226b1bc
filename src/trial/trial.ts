import type { Agent, Requirements } from "../agent/agent.js";
import { argumentsAfter, whyUnloadable } from "../agent/agent.js";
import { type Definition, readDefinitions } from "../agent/definition.js";
import { ORACLE, SOLUTION_FOLDER } from "../agent/oracle.js";
import { filterByGlob } from "../core/glob.js";
import { asStrings } from "../core/json.js";
import type { Masker } from "../core/secrets.js";
import type { TargetKind } from "../core/target.js";
import { isModelInvocable } from "../core/target.js";
import type { Tree } from "../core/tree.js";
import { isGitData } from "../core/tree.js";
import type { Ending, Evidence, TrialSpec } from "../core/trial.js";
import type { EndState } from "../evidence/end-state.js";
import { flawIn } from "../hooks/protocol.js";
import { placeInContainer } from "../sandbox/container/task-files.js";
import { MachineWatch, refuseFullDisk } from "../sandbox/machine-faults.js";
import { restoreTree } from "../sandbox/restore.js";
import type { Sandbox, SandboxPolicy } from "../sandbox/sandbox.js";
import { Snapshots } from "../sandbox/snapshot.js";
import type { BlobStore } from "../store/blobs.js";
import { TranscriptWriter } from "../store/transcript.js";
import { hasShell, NO_SHELL } from "../system/programs.js";
import { listAll } from "../system/walk.js";
import { loginRefusal, openSandbox } from "./confine.js";
import { converse, INTERRUPTED, type TrialEnd } from "./converse.js";
import { fireEvent } from "./hook-event.js";
import { watchInputs } from "./inputs.js";
import { installWorld } from "./install.js";
import { machineEnding } from "./machine.js";
import { maskEvent } from "./masking.js";
import type { AskModel } from "./servers.js";
import { runSetup } from "./setup.js";
import type { Player } from "./simulated-user.js";
import { installStubs, stubCalls } from "./stubs.js";
import { Watcher } from "./watcher.js";
import { workInWorktrees } from "./worktrees.js";

/** What a machine lends to a trial. None of it changes what the trial means. */
export interface TrialHost {
  agent: Agent;
  policy: SandboxPolicy;
  blobs: BlobStore;
  masker: Masker;
  /** Where the transcript streams until it is stored: outside the workspace, on the blobs' file system. */
  liveTranscript: string;
  signal: AbortSignal;
  /** The judge, for mocks whose answers a model makes up. */
  askModel?: AskModel;
  /** The judge again, for a case with a simulated user. */
  player?: Player;
  /** Called once the agent's model has answered, which shows that the login works. */
  onResponse?(): void;
  /** Called once the evidence is stored, before the sandbox is cleared away. */
  onEnd?(end: EndState): Promise<void>;
}

/** Runs one trial in a private folder. However it ends, no process and no folder is left. */
export async function runTrial(spec: TrialSpec, host: TrialHost): Promise<Evidence> {
  const { sandbox, ending } = await openSandbox(spec, host);
  try {
    const originals = new Map<string, string>();
    const { evidence, inputsUsed } = await runIn(sandbox, spec, ending, {
      ...host,
      masker: host.masker.sparing(spec.publicTokens, originals),
    });
    await host.onEnd?.({ evidence, sandbox, originals, tests: spec.task?.tests });
    // Only now, since the grade of a command is kept, and rests on what that read.
    return { inputs: inputsUsed(), ...evidence };
  } finally {
    await sandbox.dispose();
  }
}

async function runIn(
  sandbox: Sandbox,
  spec: TrialSpec,
  unconfined: Ending | undefined,
  host: TrialHost,
): Promise<{ evidence: Evidence; inputsUsed(): Evidence["inputs"] }> {
  const { agent, blobs, signal, masker } = host;
  const machine = new MachineWatch(sandbox);
  const inputs = blobs.readTree(spec.workspace);
  restoreTree(blobs, inputs, sandbox);
  const snapshots = new Snapshots(blobs, sandbox, inputs, masker);
  const snapshot = async (): Promise<Tree> => {
    await sandbox.stopProcesses();
    return snapshots.take();
  };
  const transcript = new TranscriptWriter(host.liveTranscript);
  const { stubs, event } = spec.staging ?? {};
  const definitions = await readDefinitions(spec.world, blobs, sandbox.workspace);
  const target = spec.arm === "without" ? undefined : definitions[0];
  const watcher = new Watcher(spec, target?.statedName, definitions);

  const setupStartedAt = performance.now();
  const setupEnding =
    (unconfined && maskEvent(unconfined, masker)) ??
    refusal(spec, host, target) ??
    (await loginRefusal(spec, agent, sandbox)) ??
    (await placeSolution(spec, sandbox, host)) ??
    (await runSetup(spec, { sandbox, transcript, masker, signal }, machine));
  const setupMs = spec.setup.length > 0 ? Math.round(performance.now() - setupStartedAt) : undefined;
  const unstarted: Ending | undefined = signal.aborted ? INTERRUPTED : setupEnding;
  await sandbox.stopProcesses();
  if (target && !unstarted) makeReachable(target, spec, agent, sandbox);
  const { places, ...installation } = unstarted
    ? { installed: [], places: [] }
    : installWorld(spec, definitions, { agent, sandbox, blobs });
  if (stubs && !unstarted) installStubs(stubs, sandbox);
  const before = await snapshot();
  const inputsUsed = watchInputs(spec, { sandbox, blobs, snapshots, before, places });
  const startedAt = performance.now();
  const context = {
    sandbox,
    transcript,
    watcher,
    target,
    definitions: definitions.filter((part) => part === target || canRun(part, agent)),
    ...host,
  };
  const { pausedMs = 0, ...conclusion }: TrialEnd & { pausedMs?: number } = unstarted
    ? { ending: unstarted, exitCode: null }
    : await (event ? fireEvent(event, spec, context) : converse(spec, context));
  const durationMs = Math.round(performance.now() - startedAt - pausedMs);
  refuseFullDisk(sandbox.root);
  const after = unstarted ? before : await snapshot();
  if (stubs) for await (const call of stubCalls(sandbox)) transcript.append({ ...call, args: masker.text(call.args) });
  for (const request of sandbox.takeNetworkEvents()) transcript.append(maskEvent(request, masker));

  const stored = transcript.finish(blobs);
  const fault = signal.aborted ? undefined : await machineEnding(machine.possibleFaults(), blobs, stored);
  const canTell = !unstarted && showsActivation(spec, agent, watcher);
  const evidence: Evidence = {
    version: 1,
    ...conclusion,
    ending: fault ?? conclusion.ending,
    transcript: stored,
    before: blobs.putTree(before),
    after: blobs.putTree(after),
    workspace: sandbox.inside(sandbox.workspace),
    ...installation,
    worktrees: await workInWorktrees({ before, after }, sandbox, host),
    sandbox: spec.container ? "container" : host.policy.mode,
    image: sandbox.image,
    network: spec.network,
    activated: watcher.hasActivated || (canTell ? false : null),
    otherSkills: [...watcher.otherSkills],
    tools: watcher.tools,
    unseen: event ? undefined : unseenIn(spec, agent, watcher, conclusion.unseen),
    model: watcher.model,
    usage: watcher.usage,
    unpriced: watcher.unpriced.size > 0 ? [...watcher.unpriced.values()] : undefined,
    durationMs,
    date: new Date().toLocaleDateString("sv"),
    times: snapshots.timesOfChanges(),
    setupMs,
    replies: watcher.mostReplies,
  };
  return { evidence, inputsUsed };
}

async function placeSolution({ task }: TrialSpec, sandbox: Sandbox, host: TrialHost): Promise<Ending | undefined> {
  if (host.agent.profile.name !== ORACLE) return undefined;
  if (!task?.solution) return { status: "skipped", reason: "it has no solution/solve.sh to run" };
  const reason = await placeInContainer({ tree: task.solution.files, at: SOLUTION_FOLDER }, { ...host, sandbox });
  return reason === undefined ? undefined : { status: "error", fault: "machine", reason };
}

/** Why the trial would show nothing about its target on this agent. It is known before anything is spent. */
function refusal(
  { target: { kind }, allowedTools, staging, testsChoice, container }: TrialSpec,
  { agent, player, policy }: TrialHost,
  target: Definition | undefined,
): Ending | undefined {
  if (staging?.user && !player)
    return { status: "skipped", reason: "the judge's model plays the user, and there is none; name one with --judge" };
  if (staging?.stubs && process.platform === "win32" && !container && !hasShell(policy.env))
    return { status: "error", fault: "machine", reason: NO_SHELL };
  const flaw = target?.hooks && flawIn(target.hooks);
  if (flaw) return { status: "error", fault: "not_loaded", reason: flaw };
  const { heedsOpenAiPolicy, scriptedTools, name } = agent.profile;
  const unscripted = staging?.overrides?.find(({ tool }) => scriptedTools !== "all" && !scriptedTools?.includes(tool));
  const reason = staging?.event
    ? undefined
    : (agent.whyNot?.({ ...requirementsOf(target, kind), allowedTools, hasServers: !!staging?.mcp?.length }) ??
      (target && whyUnloadable(target, agent.profile)) ??
      (unscripted && `the results of ${unscripted.tool} cannot be simulated on ${name}`) ??
      (testsChoice &&
        heedsOpenAiPolicy &&
        target?.isExplicitOnly &&
        `its agents/openai.yaml keeps ${name} from choosing it`));
  if (reason) return { status: "skipped", reason };
  if (kind !== "skill" || !target || target.description || !agent.profile.needsDescription) return undefined;
  return {
    status: "error",
    fault: "not_loaded",
    reason: "this agent passes over a skill whose frontmatter has no description; add one",
  };
}

/** Whether the target is known not to have loaded, if no event says that it has. A trigger case asks only what the main model chooses. */
function showsActivation({ target, trigger }: TrialSpec, { profile }: Agent, watcher: Watcher): boolean {
  if (target.kind === "hook") return false;
  if (trigger !== null) return true;
  // A hidden subagent can load a skill, but only a workflow starts further subagents.
  const hides = (tool: string): boolean =>
    profile.unseen?.after?.[tool] !== undefined && (target.kind !== "agent" || tool === "Workflow");
  return (profile.reportsActivation || watcher.otherSkills.size > 0) && ![...watcher.delegations.values()].some(hides);
}

function unseenIn(
  { target }: TrialSpec,
  { profile: { unseen } }: Agent,
  watcher: Watcher,
  told: Evidence["unseen"],
): Evidence["unseen"] {
  const inSubagents = [...watcher.delegations.values()].map((tool) => unseen?.after?.[tool]).find(Boolean);
  const any = inSubagents || (target.kind === "hook" && unseen?.blockedByHooks);
  return unseen && { ...unseen.tools, ...told, ...(any && { "*": any }) };
}

function requirementsOf(definition: Definition | undefined, kind: TargetKind): Omit<Requirements, "allowedTools"> {
  const { hooks, frontmatter = {} } = definition ?? {};
  const hookTypes = hooks?.handlers.map(({ type }) => type);
  return { kind, isModelInvocable: isModelInvocable({ frontmatter }), protocol: hooks?.protocol, hookTypes };
}

/** Hooks that come with the target are left out where the agent cannot run them, as the plan has said. */
function canRun(definition: Definition, agent: Agent): boolean {
  const { hooks } = definition;
  return !hooks || (!flawIn(hooks) && !agent.whyNot?.({ ...requirementsOf(definition, "hook"), allowedTools: null }));
}

/** A skill with `paths` is offered once the agent opens such a file. With none to open, the case would test the bare agent. */
function makeReachable(
  target: Definition,
  { invokesTarget, turns }: TrialSpec,
  { profile }: Agent,
  { workspace }: Sandbox,
): void {
  const { paths, ...frontmatter } = target.frontmatter;
  if (!paths || target.kind !== "skill" || target.pluginRoot || !profile.listing?.waitsForPaths) return;
  const globs = asStrings([paths].flat())
    .flatMap((text) => text.split(/,(?![^{]*\})/))
    .map((glob) => glob.trim());
  const files = listAll(workspace).filter((path) => !isGitData(path));
  const hasMatch = globs.some((glob) => [glob, `**/${glob}`].some((form) => filterByGlob(form, files).length > 0));
  const isInvoked = invokesTarget || argumentsAfter(target.name, turns[0] ?? "") !== turns[0];
  if (isInvoked || !hasMatch) Object.assign(target, { frontmatter, isMadeReachable: true });
}
