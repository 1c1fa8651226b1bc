import type { AgentEvent } from "../../core/event.js";
import { asObject, asString } from "../../core/json.js";
import { refusalOf, toolOf } from "../allowed-tools.js";

/** An agent's tools by its own names: ours for each, and the inputs that we name differently. */
export type ToolTable = Record<string, [tool: string, inputs?: Record<string, string>]>;

export interface NativeCall {
  id: string;
  name: string;
  input: unknown;
  parent?: string;
  reply?: string;
}

/** Turns one agent's calls and results into ours, and sees a skill load in the result of a Skill call. */
export class CallLog {
  readonly #table: ToolTable;
  readonly #skillCalls = new Map<string, string>();

  constructor(table: ToolTable) {
    this.#table = table;
  }

  toolFor(name: string): string {
    return this.#entry(name)[0];
  }

  /** A tool that has no counterpart keeps its name. A patch is a Write or an Edit of each file in it. */
  call({ name, input: given, ...rest }: NativeCall): AgentEvent[] {
    const [tool, renamed = {}] = this.#entry(name);
    const input = Object.fromEntries(
      Object.entries(asObject(given)).map(([key, value]) => [Object.hasOwn(renamed, key) ? renamed[key] : key, value]),
    );
    if (tool === "Skill") this.#skillCalls.set(rest.id, asString(input.skill) ?? "");
    const files = name === "apply_patch" ? patchCalls(asString(given) ?? asString(Object.values(input)[0]) ?? "") : [];
    return (files.length > 0 ? files : [{ tool, input }]).map((call) => ({ type: "tool_call", ...rest, ...call }));
  }

  result(id: string, output: string, isError: boolean): AgentEvent[] {
    const name = this.#skillCalls.get(id);
    this.#skillCalls.delete(id);
    if (name === undefined || isError) return [{ type: "tool_result", id, output, is_error: isError }];
    // A skill's body goes to the model, but is not something that the agent said or found.
    return [
      { type: "tool_result", id, output: `Loaded the skill ${name}`, is_error: false },
      { type: "skill", name },
    ];
  }

  #entry(name: string): ToolTable[string] {
    return (Object.hasOwn(this.#table, name) && this.#table[name]) || [name];
  }
}

/** The agent's own names for the tools that the rules name. */
export function nativeTools(table: ToolTable, rules: string[]): string[] {
  const tools = rules.map(toolOf);
  const isAllowed = (name: string, tool: string): boolean =>
    tools.includes(tool) || (name === "apply_patch" && tools.includes("Write"));
  return Object.entries(table).flatMap(([name, [tool]]) => (isAllowed(name, tool) ? name : []));
}

/** The files of an `apply_patch` text. */
export function patchCalls(patch: string): { tool: string; input: Record<string, string> }[] {
  return patch.split(/^(?=\*\*\* \w+ File: )/m).flatMap((section) => {
    const [, action, file_path] = /^\*\*\* (\w+) File: (.*)/.exec(section) ?? [];
    if (!file_path) return [];
    const added = addedLines(section);
    const input: Record<string, string> = { file_path, [action === "Add" ? "content" : "new_string"]: added };
    return { tool: action === "Add" ? "Write" : "Edit", input };
  });
}

export function addedLines(diff: string): string {
  return [...diff.matchAll(/^\+(.*)/gm)].map(([, line]) => `${line}\n`).join("");
}

/** Whether a failed call's output is the guard's refusal, after whatever words the agent puts before it. */
export function isRefused(output: string): boolean {
  const tool = /This use of (\w+) is/.exec(output.slice(0, 200))?.[1];
  return tool !== undefined && output.includes(refusalOf(tool));
}
