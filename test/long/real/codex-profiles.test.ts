// Each expectation is what the plain pinned Codex does under `--profile work`.
import { expect, test } from "vitest";
import { AGENTS, useAgents } from "../../support/agents.js";
import { GO, passOn, serveLogins } from "../../support/logins.js";
import { needsBubblewrap } from "../../support/programs.js";
import { createProject, skillWith } from "../../support/project.js";

const BASE = "../home/.codex/config.toml";
const PROFILE = "../home/.codex/work.config.toml";

const configAt = (name: string, effort: string) => `model = "${name}-model"
  model_reasoning_effort = "${effort}"
  model_provider = "${name}"
  [model_providers.${name}]
  name = "${name}"
  base_url = "https://${name}.example.com/v1"
  experimental_bearer_token = "${name}-dummy-key"`;

async function withProfile(profile?: string) {
  const project = createProject({
    ...skillWith([GO]),
    [BASE]: configAt("base", "low"),
    ...(profile && { [PROFILE]: profile }),
  });
  const peek = AGENTS.codex.shell(`cat ${project.home}/.codex/*.toml ~/.codex/*.toml; env`);
  const model = await useAgents(project, ["codex"], ({ step, headers }) =>
    step ? { text: `Done, with ${headers.authorization}.` } : peek,
  );
  project.env.OPENAI_API_KEY = project.env.OPENAI_BASE_URL = undefined;
  await serveLogins(project, (incoming, response) => passOn(incoming, response, model.url));
  const run = (agent: string) => project.cli("run", "--json", "--agent", agent, "--judge", "none", "--trials", "1");
  return { project, model, run };
}

test.for([
  ["codex:profile=work", configAt("work", "high"), ["work", "work", "work-model", "high"]],
  ["codex:descriptions:profile=work@other", configAt("work", "high"), ["work", "work", "other", "high"]],
  ["codex", configAt("work", "high"), ["base", "base", "base-model", "low"]],
  [
    "codex:profile=work",
    'model_providers.base.base_url = "https://eu.example.com/v1"',
    ["eu", "base", "base-model", "low"],
  ],
] as const)(
  "%s gets its host, key, model and effort (%#)",
  async ([agent, profile, [host, key, id, effort]], context) => {
    needsBubblewrap(context);
    const { project, model, run } = await withProfile(profile);
    const { result, cases, stdout, stderr } = await run(agent);
    expect(cases?.[0].outcome, stdout + stderr).toBe("pass");
    expect(result).toMatchObject({ agent: agent.split("@")[0], model: id });
    const request = model.requests.at(-1);
    expect(request).toMatchObject({
      headers: { host: `${host}.example.com`, authorization: `Bearer ${key}-dummy-key` },
      body: { model: id, reasoning: { effort } },
    });
    expect(request.text).not.toContain("dummy-key");
    expect(request.text.includes("Use for demo.")).toBe(agent.includes(":descriptions"));
    expect(project.read(cases[0].trials[0].transcript)).toContain("Done, with Bearer ‹");
  },
);

test("a trusted repository's model wins over a profile's", async (context) => {
  needsBubblewrap(context);
  const { project, run } = await withProfile();
  project.write({
    ".codex/config.toml": 'model = "theirs"',
    [PROFILE]: `model = "mine"\nprojects."${project.root}".trust_level = "trusted"`,
  });
  expect((await run("codex:profile=work")).result.model).toBe("theirs");
});

test.for([
  ["is not there", undefined, /no profile "work".*work\.config\.toml/s],
  ["is not TOML", "model =", /work\.config\.toml cannot be read/],
  ["names an unknown provider", 'model_provider = "gone"', /work\.config\.toml names the provider "gone"/],
] as const)("a profile that %s stops the run", async ([, profile, message]) => {
  const { model, run } = await withProfile(profile);
  const { code, stdout, stderr } = await run("codex:profile=work");
  const said = (stdout + stderr).replaceAll('\\"', '"');
  expect([code, said, model.requests]).toEqual([4, expect.stringMatching(message), []]);
});
