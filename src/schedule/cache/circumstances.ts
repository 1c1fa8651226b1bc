import { hashOf } from "../../core/hash.js";
import type { Evidence, TrialSpec } from "../../core/trial.js";

/** What a trial depends on besides its case and its files, with the words for a change in each. */
const CHANGES = {
  version: "skilltrial was upgraded",
  endpoints: "the address of a model changed",
  plugIns: "a plug-in changed, or is not loaded",
  agent: "the agent changed",
  variables: "a value of --env changed",
  machine: "the programs on PATH, the agent's settings or a worker's variables changed",
  mounts: "a mounted folder changed",
  runner: "a file that the case's runner loads changed",
};

export type Circumstances = Record<keyof typeof CHANGES, string>;

export function circumstancesOf(values: Record<keyof typeof CHANGES, unknown>): Circumstances {
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => [name, hashOf(value).slice(0, 16)]),
  ) as Circumstances;
}

export function changeBetween(old: Circumstances, now: Circumstances): string | undefined {
  return (Object.keys(CHANGES) as (keyof Circumstances)[]).flatMap((name) =>
    old[name] === now[name] ? [] : CHANGES[name],
  )[0];
}

/** Null where there is no limit on turns. */
export function turnLimitOf({ trigger, conditions }: TrialSpec): number | null {
  return trigger?.maxTurns ?? conditions?.maxTurns ?? null;
}

/** A limit counts only if the trial reached it then, or would now. */
export function limitReached(evidence: Evidence, oldTurns: number | null, spec: TrialSpec): string | undefined {
  const turns = turnLimitOf(spec);
  if (evidence.durationMs >= spec.timeoutSeconds * 1000) return "the time limit is shorter";
  if ((evidence.setupMs ?? 0) >= spec.setupTimeoutSeconds * 1000) return "the time limit of the set-up is shorter";
  const isWithinBoth = (evidence.replies ?? Infinity) < Math.min(oldTurns ?? Infinity, turns ?? Infinity);
  return turns === oldTurns || isWithinBoth ? undefined : "the limit on turns changed";
}

/** The spec less all that is compared apart. Trials with the same one are of the same case, arm and repeat. */
export function caseOf(spec: TrialSpec): unknown {
  const conditions = { ...spec.conditions, maxTurns: undefined };
  const agent = { ...spec.agent, version: undefined };
  const apart = { world: 0, workspace: 0, variables: 0, timeoutSeconds: 0, setupTimeoutSeconds: 0 };
  return { ...spec, ...apart, agent, conditions, trigger: spec.trigger !== null };
}
