import { resolve } from "node:path";
import { text as readAll } from "node:stream/consumers";
import { withDefaults } from "../../config/defaults.js";
import { locateProject } from "../../config/project.js";
import { UserError } from "../../core/errors.js";
import { asObject, asString, deepMerge, type JsonObject } from "../../core/json.js";
import { visible } from "../../core/markdown.js";
import { applyChanges } from "../../scaffold/changes.js";
import { hashOfPlan, planCleanup } from "../../scaffold/cleanup-plan.js";
import {
  effectiveConfig,
  parseAnswers,
  parseAssignments,
  planConfig,
  planInvalidation,
  readRawConfig,
  strandedFolder,
} from "../../scaffold/configure.js";
import { readManifest, snapshotOf } from "../../scaffold/manifest.js";
import { readLimitedText } from "../../system/document.js";
import type { Action } from "../command.js";
import { EXIT } from "../exit.js";
import { interview } from "../interview.js";
import type { CommonFlags } from "../output.js";
import { confirm } from "../prompts.js";
import { filesOf, needsYes, showActions } from "../review.js";
import { cleanup, showPlan } from "./cleanup.js";

interface ConfigureFlags extends CommonFlags {
  set?: string[];
  answers?: string;
  overwrite?: boolean;
  yes?: boolean;
}

export const configure: Action<ConfigureFlags> = async (_, flags, output) => {
  // These come first: a refused setting is refused before the repository is read.
  const answers = await readAnswers(flags);
  let settings = deepMerge(answers ?? {}, await parseAssignments(flags.set ?? []));
  const place = locateProject(flags);
  const existing = await readRawConfig(place);
  if (answers && existing && !flags.overwrite) {
    const question = "There is a config already. Replace it with these answers?";
    if (!output.isInteractive)
      throw needsYes(
        "There is a config already. Pass --overwrite to replace it.",
        "overwrite",
        question,
        "--overwrite",
      );
    if (!(await confirm(question))) throw new UserError({ code: "declined", message: "Nothing was written." });
  }
  if (!answers && !flags.set && !flags.yes)
    settings = await interview((await planConfig(place, {}, "touch")).project, output);

  const mode = answers ? "replace" : flags.set && existing ? "touch" : "merge";
  const { project, change } = await planConfig(place, settings, mode);
  const manifest = await readManifest(project);
  const { framework } = withDefaults(project.config).static;
  const configured = asString(asObject(existing?.static).framework);
  const stamped = snapshotOf(project, manifest).static?.framework ?? (manifest && configured);
  const isSwitch = stamped !== undefined && stamped !== framework && configured !== framework;
  const changes = [change, ...(isSwitch ? await planInvalidation(project, stamped, project.diagnostics) : [])];
  await applyChanges(project, changes);

  const plan = await planCleanup(project, manifest);
  const token = hashOfPlan(plan);
  const config = effectiveConfig(project);
  output.diagnose([...project.diagnostics, ...strandedFolder(project, manifest)]);
  showActions(changes, output);
  if (plan.totals.files > 0) showPlan(plan, output);
  const isCleaned =
    plan.totals.files > 0 &&
    output.isInteractive &&
    !output.isJson &&
    !flags.yes &&
    (await confirm("Remove these now?"));
  if (isCleaned) await cleanup([], { ...flags, apply: true, token }, output);
  const next =
    plan.totals.files > 0 && !isCleaned ? `skilltrial cleanup --apply --token ${token}` : "skilltrial create";
  output.print(["", visible((await import("yaml")).default.stringify(config)), `Next: ${next}`]);
  output.document({ version: 1, config, cleanup_plan: plan, plan_hash: token, files: filesOf(changes), next });
  return EXIT.ok;
};

async function readAnswers({ answers, cwd = "." }: ConfigureFlags): Promise<JsonObject | undefined> {
  if (answers === undefined) return undefined;
  if (answers === "-") return parseAnswers(await readAll(process.stdin), "stdin");
  return parseAnswers(readLimitedText(resolve(cwd, answers), answers), answers);
}
