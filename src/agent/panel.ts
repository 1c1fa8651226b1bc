// Several judges go by one name, `panel:claude codex`, so that settings, records and jobs hold a panel as they hold a judge.

import { refuseFlag } from "../core/errors.js";
import { hashOf } from "../core/hash.js";
import { shellWord } from "../core/shell.js";
import type { AgentRef } from "../core/trial.js";
import { splitWords } from "../system/programs.js";
import type { JsonModel, JudgeProfile } from "./json-model.js";

const PREFIX = "panel:";
/** In a list of models: the one that the judge usually uses. */
const DEFAULT_MODEL = "default";

const join = (words: string[]): string =>
  words.map((word) => (/^[\w:./@-]+$/.test(word) ? word : shellWord(word))).join(" ");

/** The one name for the judges that were given. `none` cancels those before it. */
export function judgeName(given: string | string[] | undefined): string | undefined {
  const all = [given ?? []].flat();
  const names = all.slice(all.lastIndexOf("none") + 1);
  return names.length > 1 ? PREFIX + join(names) : all.at(-1);
}

/** The one name for the models of a judge or a panel. */
export function judgeModelName(judge: string | undefined, given: string | string[] | undefined): string | undefined {
  const models = [given ?? []].flat();
  return judge?.startsWith(PREFIX) && models.length > 1 ? join(models) : models.at(-1);
}

/** A judge that is no panel is its own only member. */
export function memberNames(judge: string | undefined): string[] {
  if (judge === undefined || judge === "none") return [];
  return (judge.startsWith(PREFIX) && splitWords(judge.slice(PREFIX.length), true)) || [judge];
}

/** The members of a panel, each with its model. Undefined for a single judge. */
export function panelMembers(
  judge: string,
  model: string | null,
): { name: string; model: string | null }[] | undefined {
  const names = memberNames(judge);
  if (names.length < 2) return undefined;
  const models = splitWords(model ?? "", true) ?? [];
  if (models.length > 1 && models.length !== names.length)
    refuseFlag("--judge-model", `one model for all, or one for each of the ${names.length} judges, in their order`);
  return names.map((name, index) => {
    const own = models[index] ?? models[0] ?? DEFAULT_MODEL;
    return { name, model: own === DEFAULT_MODEL ? null : own };
  });
}

/** What is not put to a vote, such as playing the user, falls to the first member. */
export function panelOf(name: string, members: JsonModel[]): JsonModel {
  const profiles = members.map(({ profile }) => profile);
  return {
    profile: {
      name,
      model: joinModels(profiles.map(({ model }) => model)),
      version: profiles.map(({ version }) => version).join(" "),
      billing: [...new Set(profiles.map(({ billing }) => billing))].join(" and "),
      choices: hashOf(profiles.map(({ choices }) => choices)),
      members: profiles,
    },
    ask(question, signal) {
      const member = members[question.member ?? 0];
      if (!member) throw new Error(`${name} has no member ${question.member}`);
      return member.ask(question, signal);
    },
  };
}

/** The judge as a record names it, and as `grade` asks for it again. A model that may not be the one that answers is left out. */
export function recordedJudge(judge: JudgeProfile): AgentRef {
  const modelOf = ({ model, mayFallBack }: JudgeProfile): string | null => (mayFallBack ? null : model);
  const { name, version, members } = judge;
  return { name, model: members ? joinModels(members.map(modelOf)) : modelOf(judge), version };
}

function joinModels(models: (string | null)[]): string | null {
  return models.some(Boolean) ? join(models.map((model) => model ?? DEFAULT_MODEL)) : null;
}

/** Those who vote. They are reached through the panel, which may be on another machine. */
export function votersOf(judge: JsonModel): JsonModel[] {
  const voters = judge.profile.members?.map(
    (profile, member): JsonModel => ({
      profile,
      ask: (question, signal) => judge.ask({ ...question, member }, signal),
    }),
  );
  return voters ?? [judge];
}
