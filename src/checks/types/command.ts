import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { asObject, extractJson } from "../../core/json.js";
import { LIMITS } from "../../core/limits.js";
import type { Grade } from "../../core/outcome.js";
import { compilePattern, findMatch } from "../../core/pattern.js";
import { endOf, quote } from "../../core/text.js";
import { MachineWatch } from "../../sandbox/machine-faults.js";
import { clearWay } from "../../sandbox/restore.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { defineCheck, type GradingContext } from "../define.js";
import * as field from "../fields.js";
import { passIf, skipped } from "../grades.js";
import { andList, cannotFail, quoteAll } from "../wording.js";

const DEFAULT_TIMEOUT_SECONDS = 60;

const schema = z.object({
  run: field.text,
  exit_code: z.int().optional(),
  stdout_contains: field.texts.optional(),
  stdout_matches: field.pattern.optional(),
  min_score: z.number().positive().max(1).optional(),
  /** Written into the workspace first, by path: the check's own scripts, which the agent never sees. */
  files: z
    .record(
      z.string().refine((path) => !/^[/\\]|(^|[/\\])\.\.([/\\]|$)|^\.?$/.test(path), "must be inside the workspace"),
      z.string(),
    )
    .optional(),
  timeout_seconds: z.number().positive().max(LIMITS.timeoutSeconds).optional(),
});
type Params = z.output<typeof schema>;

/** Runs in the workspace as the agent left it, or in a rebuilt copy once that is gone. */
export const command = defineCheck({
  schema,
  passesIdle: (params) => alwaysSucceeds(params),
  describe: (params) =>
    `\`${params.run}\`${andList([
      params.exit_code
        ? `exits with ${params.exit_code}`
        : params.min_score
          ? `scores at least ${params.min_score}`
          : "succeeds",
      params.stdout_contains?.length && `prints ${quoteAll(params.stdout_contains)}`,
      params.stdout_matches && `prints /${params.stdout_matches}/`,
    ])}`,
  traits: () => ({ runsCommands: true }),
  lint: (params) => (alwaysSucceeds(params) ? [cannotFail("its command always succeeds")] : []),
  async grade(params, context) {
    const { inRebuiltCopy } = await import("../workspace.js");
    const runIn = (sandbox: Sandbox): Promise<Grade> => runCommand(params, sandbox, context);
    return context.live ? runIn(context.live.sandbox) : inRebuiltCopy(scriptOf(params), context, runIn);
  },
});

function scriptOf({ run, files = {} }: Params): string {
  return [run, ...Object.values(files)].join("\n");
}

async function runCommand(params: Params, sandbox: Sandbox, context: GradingContext): Promise<Grade> {
  const { signal, live } = context;
  const { run, exit_code: expected = 0, timeout_seconds: seconds = DEFAULT_TIMEOUT_SECONDS } = params;
  const mask = (text: string): string => live?.mask(text) ?? text;
  for (const [path, text] of Object.entries(params.files ?? {}))
    writeFileSync(clearWay(sandbox, join(sandbox.workspace, path)), text, { mode: 0o755 });
  const { writeTrialFiles } = await import("../workspace.js");
  const { env, readOfReply } = await writeTrialFiles(context, sandbox);
  const machine = new MachineWatch(sandbox);
  const { code, stdout, stderr, timedOut, truncated } = await sandbox.shell(run, {
    timeoutMs: seconds * 1000,
    signal,
    env,
  });
  // A container's reads may not reach this machine's disk.
  context.reply.read = scriptOf(params).includes("SKILLTRIAL_REPLY") ? "surely" : readOfReply();
  if (signal.aborted) return { outcome: "error", reason: "interrupted" };
  if (timedOut)
    return { outcome: "hung", reason: `the check's command ${quote(mask(run))} passed its limit of ${seconds} s` };

  const output = mask(stdout + stderr).trim();
  const printed = output ? ` and printed ${quote(endOf(output, 2000), 160)}` : " and printed nothing";
  const missing = params.stdout_contains?.find((phrase) => !stdout.includes(phrase));
  const isUnmatched = params.stdout_matches && !findMatch(compilePattern(params.stdout_matches), stdout.trimEnd());
  const lack =
    missing !== undefined ? quote(mask(missing)) : isUnmatched ? `a match for /${params.stdout_matches}/` : undefined;
  const { min_score: minScore } = params;
  const score = scoreIn(stdout);
  // A script that prints a score is judged by it, and by its exit code only if the check names one.
  const hasExitedWell = code === expected || (minScore !== undefined && params.exit_code === undefined);
  const scored =
    minScore === undefined
      ? ""
      : `${Number.isNaN(score) ? "gave no score" : `scored ${score}`} where ${minScore} is needed; `;
  if (hasExitedWell && !lack && (minScore === undefined || score >= minScore))
    return passIf(true, `${scored}exited with ${code}${printed}`);

  const fault = machine.faultOf({ code, stdout, stderr });
  if (fault) return { outcome: "error", reason: `the check's command ${quote(mask(run))} broke: ${fault}` };
  if (code === expected && truncated) return skipped("it printed too much to search");
  return passIf(false, `${scored}exited with ${code}${printed}${code === expected && lack ? `, without ${lack}` : ""}`);
}

/** Only a number, or one in quotes: `Number` would make a full score of `true`. */
function scoreIn(stdout: string): number {
  const { score } = asObject(extractJson(stdout));
  return typeof score === "number" || typeof score === "string" ? Number(score) : Number.NaN;
}

function alwaysSucceeds(params: Params): boolean {
  const { run, exit_code, stdout_contains, stdout_matches } = params;
  // An earlier `exit 1`, or `set -e`, can end it before its last word.
  const mayEndEarly = /\bexit\s+[^0\s]|\bset\s+-\w*e/.test(run);
  const endsWell = /^(true|:|exit 0)$|(\|\||;)\s*(true|:|exit 0)$/.test(run.trim());
  return (
    endsWell && !mayEndEarly && !exit_code && !stdout_contains && !stdout_matches && params.min_score === undefined
  );
}
