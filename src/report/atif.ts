// Transcripts in Harbor's Agent Trajectory Interchange Format, 1.8.

import { parseLabel } from "../core/agent-label.js";
import type { EventOf, TranscriptEvent } from "../core/event.js";
import type { JsonObject } from "../core/json.js";
import { memo } from "../core/memo.js";
import type { RunRecord, TrialResult } from "../core/record.js";
import { observe } from "../evidence/stored.js";
import type { BlobStore } from "../store/blobs.js";

interface Step {
  step_id: number;
  source: "system" | "user" | "agent";
  message: string;
  tool_calls?: { tool_call_id: string; function_name: string; arguments: JsonObject }[];
  observation?: { results: Result[] };
}

interface Result {
  source_call_id: string;
  content?: string;
  subagent_trajectory_ref?: { trajectory_id: string }[];
  extra?: JsonObject;
}

/** One trajectory on each line, for each trial. Throws if a trial's evidence is no longer stored. */
export async function renderAtif(record: RunRecord, blobs: BlobStore): Promise<string> {
  const lines: string[] = [];
  for (const { target, agent: label, agent_version, cases } of record.results) {
    for (const { id, trials } of cases) {
      for (const trial of trials.filter(({ replaced }) => !replaced)) {
        const seen = observe(trial, blobs);
        if (!seen) throw new Error(`the evidence of ${target}, case ${id}, is not in this home`);
        const threads = new Threads();
        for await (const event of seen.events()) threads.add(event);
        const name = [record.id, target, label, id, trial.arm, trial.repeat].join("/");
        const agent = { name: parseLabel(label).name, version: agent_version, model_name: trial.model ?? undefined };
        const { arm, repeat, outcome, checks } = trial;
        const extra = { run: record.id, target, case: id, arm, repeat, outcome, checks };
        const trajectory = threads.trajectory(name, agent);
        if (trajectory) lines.push(`${JSON.stringify({ ...trajectory, final_metrics: metricsOf(trial), extra })}\n`);
      }
    }
  }
  return lines.join("");
}

function metricsOf({ usage }: TrialResult): JsonObject {
  return {
    total_prompt_tokens: usage.input_tokens ?? undefined,
    total_completion_tokens: usage.output_tokens ?? undefined,
    total_cached_tokens: usage.cached_tokens,
    total_cost_usd: usage.cost_usd ?? undefined,
  };
}

/** The steps of the main conversation, and of each subagent by the call that started it. */
class Threads {
  readonly #steps = new Map<string | undefined, Step[]>();
  /** A result goes in the step that made the call. */
  readonly #callers = new Map<string, Step>();

  add(event: TranscriptEvent): void {
    if (event.type === "user") this.#start(undefined, "user").message = event.text;
    if (event.type === "setup") this.#start(undefined, "system").message = `$ ${event.command}\n${event.output}`;
    if (event.type === "text") {
      const last = this.#steps.get(event.parent)?.at(-1);
      const step = last?.source === "agent" && !last.tool_calls ? last : this.#start(event.parent, "agent");
      step.message += step.message && !event.stdout ? `\n${event.text}` : event.text;
    }
    if (event.type === "tool_call") {
      const last = this.#steps.get(event.parent)?.at(-1);
      const step = last?.source === "agent" && !last.observation ? last : this.#start(event.parent, "agent");
      step.tool_calls ??= [];
      step.tool_calls.push({ tool_call_id: event.id, function_name: event.tool, arguments: event.input });
      this.#callers.set(event.id, step);
    }
    if (event.type === "resumed") this.#start(undefined, "system").message = "Work in the background has reported.";
    if (event.type === "tool_result") this.#addResult(event);
  }

  #addResult({ id, output, is_error }: EventOf<"tool_result">): void {
    const last = this.#steps.get(undefined)?.at(-1);
    const result = this.#resultOf(id) ?? { content: undefined };
    // The model did not have this when it made the call.
    if (last?.source === "system" && result.content !== undefined) last.message += `\n${output}`;
    else Object.assign(result, { content: output, extra: is_error ? { is_error } : undefined });
  }

  /** Undefined for a trial that was never started, since the format needs a step. */
  trajectory(id: string, agent: JsonObject): JsonObject | undefined {
    const of = (parent: string | undefined): JsonObject => ({
      schema_version: "ATIF-v1.8",
      trajectory_id: parent === undefined ? id : `${id}/${parent}`,
      agent,
      steps: this.#steps.get(parent),
    });
    const parents = [...this.#steps.keys()].filter((parent) => parent !== undefined);
    for (const parent of parents)
      Object.assign(this.#resultOf(parent) ?? {}, { subagent_trajectory_ref: [{ trajectory_id: `${id}/${parent}` }] });
    if (!this.#steps.has(undefined)) return undefined;
    return { ...of(undefined), subagent_trajectories: parents.length > 0 ? parents.map(of) : undefined };
  }

  #start(parent: string | undefined, source: Step["source"]): Step {
    const steps = memo(this.#steps, parent, () => []);
    const step: Step = { step_id: steps.length + 1, source, message: "" };
    steps.push(step);
    return step;
  }

  /** Undefined if no such call was made. */
  #resultOf(call: string): Result | undefined {
    const step = this.#callers.get(call);
    if (!step) return undefined;
    step.observation ??= { results: [] };
    const { results } = step.observation;
    if (!results.some(({ source_call_id }) => source_call_id === call)) results.push({ source_call_id: call });
    return results.find(({ source_call_id }) => source_call_id === call);
  }
}
