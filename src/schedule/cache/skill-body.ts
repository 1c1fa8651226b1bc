// Access times cannot tell an agent's look at a skill's frontmatter from a read of its body, so the transcript must.

import { walk } from "../../core/check.js";
import { DELEGATING_TOOLS, type EventOf, subjectOf, type TranscriptEvent } from "../../core/event.js";
import { asObject, asString } from "../../core/json.js";
import { escapePattern } from "../../core/pattern.js";
import { inputTrees, type TrialSpec } from "../../core/trial.js";
import type { Observation } from "../../evidence/observation.js";
import type { Job } from "../../execute/job.js";
import type { Rubric } from "../../grade/rubric.js";
import { decodeText } from "../../system/files.js";

export type Work = Pick<Job, "spec" | "rubric">;

interface Skill {
  /** Its folder's, and the one that it states. */
  names: string[];
  body: string;
  /** Some program opened its SKILL.md. */
  isOpened: boolean;
  isTarget: boolean;
}

/** These read only the files that they are given by name. */
const PLAIN_PROGRAM =
  /^(cat|cd|chmod|cut|date|dirname|echo|false|head|ls|mkdir|nl|printf|pwd|rm|sed|sort|tail|tee|test|touch|tr|true|uniq|wc|which)$/;
const LEADS_TO_SKILLS = /SKILL\.md|\*\.md|skills\//;
/** An import of another file, or a command that runs when the text is loaded. */
const PULLS_IN = /@\S*SKILL\.md|!`|```!/;

/** Whether the body could have reached the model or a program: it was loaded, printed or searched. */
export async function mayHaveReadBody(skill: Skill, { spec, rubric }: Work, seen: Observation): Promise<boolean> {
  const { activated, unseen } = seen.evidence;
  const isSilent = activated === null || unseen?.["*"] !== undefined || unseen?.Bash !== undefined;
  if (skill.isOpened && (isSilent || hasOwnReaders(spec, seen))) return true;

  const shows = signsOf(skill);
  if (commandsOf(rubric).some(shows)) return true;
  let isShown = false;
  let wasShownBeforeLastCall = false;
  for await (const event of seen.events()) {
    if (event.type === "tool_call" || event.type === "user") wasShownBeforeLastCall = isShown;
    isShown ||= shows(event);
  }
  // A trigger trial ends at the load, so the model has not acted on what that call brought.
  return skill.isTarget && activated ? wasShownBeforeLastCall : isShown;
}

/** The grade of a check's command is kept with the trial, so the command counts as one of its calls. */
function commandsOf({ checks }: Rubric): TranscriptEvent[] {
  return checks.flatMap(walk).flatMap(({ type, params }) => {
    const command = type === "command" ? asString(asObject(params).run) : undefined;
    return command ? { type: "tool_call", id: "", tool: "Bash", input: { command } } : [];
  });
}

function signsOf({ names, body, isOpened }: Skill): (event: TranscriptEvent) => boolean {
  const anyName = names.filter(Boolean).map(escapePattern).join("|");
  const invocation = new RegExp(`[/$:](${anyName})(?![\\w-])`);
  const ofAnother = new RegExp(`/skills/(?!(${anyName})/)[\\w-]+/SKILL\\.md`, "g");
  const namesIt = (text: string): boolean => text.replace(ofAnother, "").includes("SKILL.md");
  const lines = body.split("\n").flatMap((line) => (line.trim().length >= 3 && /\p{L}/u.test(line) ? line.trim() : []));
  const isPrinted = (text: string): boolean => isOpened && lines.some((line) => text.includes(line));
  return (event) => {
    switch (event.type) {
      case "skill":
        return names.includes(event.name.replace(/^.*:/, ""));
      case "user":
        return invocation.test(event.text) || namesIt(event.text);
      case "tool_call":
        if (event.tool === "Skill") return invocation.test(`/${subjectOf(event)}`);
        // A subagent may have skills loaded for it.
        return (
          DELEGATING_TOOLS.includes(event.tool) ||
          (isOpened && (mayRoam(event) || namesIt(JSON.stringify(event.input))))
        );
      case "tool_result":
        return isPrinted(event.output);
      case "text":
        return event.stdout === true && isPrinted(event.text);
      default:
        return false;
    }
  };
}

/** Whether a call could read a file that it does not name. */
function mayRoam(call: EventOf<"tool_call">): boolean {
  if (call.tool !== "Bash") return call.tool === "Grep" || call.tool === "read_many_files";
  const command = subjectOf(call).replace(/^\S*sh -l?c ['"]?/, "");
  const programs = command.split(/[;&|\n]+/).flatMap((part) => part.trim().split(/\s/, 1)[0] || []);
  return /[*?[{$`\\(]/.test(command) || !programs.every((program) => PLAIN_PROGRAM.test(program));
}

/** Runners, hooks, servers and imports read files with no call in the transcript. */
function hasOwnReaders(spec: TrialSpec, { evidence, blobs }: Observation): boolean {
  if (spec.staging?.runner) return true;
  const { installs, servers } = spec.world;
  const hasPrograms =
    servers.length > 0 || !!spec.staging?.mcp?.some(({ live }) => live) || installs.some(({ kind }) => kind === "hook");
  return inputTrees(spec).some((tree, index) => {
    const install = installs[index];
    const isLoaded = index === 0 ? !spec.trigger : evidence.otherSkills.includes(install?.name ?? "");
    const files = blobs.readTree(tree);
    return (evidence.inputs?.[index]?.opened ?? [...files.keys()]).some((path) => {
      const entry = files.get(path);
      const isProse = path.endsWith(".md") || (install && install.kind !== "hook" && path === ".");
      const isListedOnly = (path === "SKILL.md" || (path === "." && isProse)) && !isLoaded;
      if (entry?.kind !== "file" || isListedOnly || !(isProse || hasPrograms)) return false;
      const text = decodeText(blobs.read(entry.hash));
      return isProse ? PULLS_IN.test(text) || /^hooks:/m.test(text) : LEADS_TO_SKILLS.test(text);
    });
  });
}
