import type { Definition } from "../agent/definition.js";
import { SkillReads } from "../agent/skill-reads.js";
import { type AgentEvent, DELEGATING_TOOLS, type EventOf, subjectOf } from "../core/event.js";
import { KiB, LIMITS } from "../core/limits.js";
import { oneLine, quote } from "../core/text.js";
import type { Ending, TrialSpec } from "../core/trial.js";
import type { Usage } from "../core/usage.js";
import { sumUsage, UNKNOWN_USAGE } from "../core/usage.js";
import { Replies } from "./replies.js";

export const NOUNS = { skill: "skill", command: "command", agent: "subagent", hook: "hook" };

const UNKNOWN_SUBAGENT = /^(Subagent \S+ not found|Unknown agent type)/;

/** The little that a trial must remember of its events, which themselves go straight to disk. */
export class Watcher {
  usage: Usage = UNKNOWN_USAGE;
  /** What came with no cost, by model. */
  readonly unpriced = new Map<string | undefined, Usage>();
  model: string | null = null;
  /** Those on offer, if the agent has said. */
  tools: string[] | undefined;
  hasActivated = false;
  /** An agent that names one skill that it loaded would have named the target too. */
  readonly otherSkills = new Set<string>();
  /** Its model has answered, so the login works. */
  hasResponded = false;
  readonly #spec: TrialSpec;
  /** The calls that have no result yet, by id. */
  readonly #pending = new Map<string, { summary: string; loads: boolean }>();
  readonly #reads: SkillReads;
  readonly #denied = new Set<string>();
  #hasSpoken = false;
  #replies = new Replies();
  #loadFailure: string | undefined;

  /** What it has said in this turn since its last tool call, cut to the end. */
  lastWords = "";
  /** The tool of each call that has started subagents, by id. */
  readonly delegations = new Map<string, string>();
  /** The most replies with tool calls that one prompt has taken. */
  mostReplies = 0;
  /** The target's name, and the one in its frontmatter. */
  readonly #names: string[];
  readonly #plugin: string | undefined;
  /** Whether a `skill` event of that name is about the target. */
  readonly #loadsAsSkill: boolean;

  constructor(spec: TrialSpec, statedName = spec.target.name, installed: Definition[] = []) {
    this.#reads = new SkillReads(installed);
    this.#names = [spec.target.name, statedName];
    this.#spec = spec;
    this.#plugin = installed[0]?.plugin;
    const { kind, name } = spec.target;
    const hasNamesake = installed.some((other) => other.kind !== "agent" && other.name === name);
    this.#loadsAsSkill = kind !== "hook" && !(kind === "agent" && hasNamesake);
  }

  /** The agent has been given a prompt. */
  beginTurn(): void {
    this.lastWords = "";
    this.#replies = new Replies();
  }

  /** Takes in an event. Returns an ending if the trial cannot go on after it. */
  add(event: AgentEvent): Ending | undefined {
    this.#replies.add(event);
    this.mostReplies = Math.max(this.mostReplies, this.#replies.calling);
    const ending = this.#take(event);
    for (const load of this.#reads.after(event)) this.#take(load);
    const { arm, trigger, target } = this.#spec;
    if (this.hasActivated && arm === "without") return contaminated(`the agent loaded ${target.name}`);
    if (ending) return ending;
    return trigger && this.hasActivated ? { status: "completed" } : this.#checkTurns();
  }

  /** At a case's own limit, what has been done is graded. Ours is no verdict on the target. */
  #checkTurns(): Ending | undefined {
    const stated = this.#spec.trigger?.maxTurns ?? this.#spec.conditions?.maxTurns;
    if (stated !== undefined && this.#replies.calling > stated) return this.conclude();
    const limit = LIMITS.repliesPerTurn + (stated ?? 0);
    if (this.#replies.all <= limit) return undefined;
    return { status: "error", fault: "limit", reason: `the agent passed the limit of ${limit} replies to one prompt` };
  }

  #take(event: AgentEvent): Ending | undefined {
    switch (event.type) {
      case "init":
        this.model = event.model ?? this.model;
        this.tools = event.tools ?? this.tools;
        return this.#checkListing(event.skills);
      case "text":
        if (!event.parent) this.lastWords = (this.lastWords + event.text + (event.stdout ? "" : "\n")).slice(-64 * KiB);
        this.hasResponded ||= !event.stdout;
        this.#hasSpoken ||= event.text.trim() !== "";
        return undefined;
      case "tool_call":
        this.hasResponded = true;
        this.#noteCall(event);
        return undefined;
      case "tool_result": {
        const loads = this.#pending.get(event.id)?.loads;
        this.#pending.delete(event.id);
        // These started nothing. A workflow's result tells only of its start.
        if (event.is_error && (this.delegations.get(event.id) === "Workflow" || UNKNOWN_SUBAGENT.test(event.output)))
          this.delegations.delete(event.id);
        if (loads && event.is_error) this.#loadFailure = oneLine(event.output);
        if (loads && !event.is_error) this.hasActivated = true;
        return undefined;
      }
      case "skill":
        if (this.#names.includes(event.name) && this.#loadsAsSkill) this.hasActivated = true;
        else if (this.otherSkills.size < 20) this.otherSkills.add(oneLine(event.name));
        return undefined;
      case "denied":
        this.#denied.add(event.tool);
        return undefined;
      case "usage":
        this.#spend({ ...event, model: event.model ?? this.model ?? undefined });
        return undefined;
      case "question":
        this.lastWords = "";
        return event.answer === null
          ? { status: "asked", reason: `stopped to ask: ${quote(event.text, 200)}` }
          : undefined;
      case "error":
        return { status: "error", fault: event.kind, reason: `the agent failed: ${oneLine(event.message, 400)}` };
    }
  }

  #spend(usage: Usage): void {
    this.usage = sumUsage([this.usage, usage]);
    if (usage.cost_usd !== null || !(usage.input_tokens || usage.output_tokens)) return;
    this.unpriced.set(usage.model, sumUsage([this.unpriced.get(usage.model) ?? UNKNOWN_USAGE, usage]));
  }

  /** What the agent is in the middle of, for the reason of a `hung`. */
  get doing(): string | undefined {
    const call = [...this.#pending.values()].at(-1);
    return call && `while running ${call.summary}`;
  }

  /** The ending of a conversation that ran its course. */
  conclude(): Ending {
    if (this.#loadFailure !== undefined && !this.hasActivated) {
      return {
        status: "error",
        fault: "not_loaded",
        reason: `the ${NOUNS[this.#spec.target.kind]} was chosen but not loaded: ${this.#loadFailure}`,
      };
    }
    const maxTurns = this.#spec.trigger?.maxTurns ?? Infinity;
    if (this.#replies.calling >= maxTurns) return { status: "completed", capped: maxTurns };
    if (this.#denied.size > 0 && !this.#hasSpoken) {
      const reason = `blocked: the agent was refused ${[...this.#denied].join(" and ")} and gave no answer; add it to allowed_tools`;
      return { status: "error", fault: "blocked", reason };
    }
    return { status: "completed" };
  }

  #noteCall(call: EventOf<"tool_call">): void {
    if (DELEGATING_TOOLS.includes(call.tool)) this.delegations.set(call.id, call.tool);
    if (!call.parent) this.lastWords = "";
    const { kind, isModelInvocable } = this.#spec.target;
    const called =
      kind === "agent"
        ? call.tool === "Task" && call.input.subagent_type
        : call.tool === "Skill" && isModelInvocable && call.input.skill;
    const loads =
      this.#spec.arm !== "without" &&
      this.#names.some((name) => called === name || called === `${this.#plugin}:${name}`);
    this.#pending.set(call.id, { summary: `${call.tool} ${quote(subjectOf(call))}`, loads });
    // An agent that never reports results must not make this grow.
    const [oldest] = this.#pending.keys();
    if (this.#pending.size > 1000 && oldest !== undefined) this.#pending.delete(oldest);
  }

  #checkListing(skills: string[] | undefined): Ending | undefined {
    const { arm, target } = this.#spec;
    if (!skills || target.kind !== "skill" || this.#names.some((name) => skills.includes(name)) !== (arm === "without"))
      return undefined;
    if (arm === "without") return contaminated(`the agent has a skill named ${target.name} of its own`);
    const reason = `the agent's list of skills lacks ${target.name}, so it could not have loaded it; check the frontmatter`;
    return { status: "error", fault: "not_loaded", reason };
  }
}

function contaminated(how: string): Ending {
  return { status: "error", fault: "contaminated", reason: `contaminated: ${how}, in the arm that must be without it` };
}
