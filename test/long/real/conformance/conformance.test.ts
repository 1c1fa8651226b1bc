// The same suite on every agent. The support table in docs/reference/agents.md is written from its results:
// run it with UPDATE_DOCS=1 after a change in what an agent supports.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { AGENTS, runOn, useAgents, workspaceOf } from "../../../support/agents.js";
import { CHECKOUT, needsBubblewrap } from "../../../support/programs.js";
import { createProject, outcomes, says, skillWith } from "../../../support/project.js";
import { markersIn, play, REPOSITORY } from "./suite.js";

const DOCS = join(CHECKOUT, "docs/reference/agents.md");

/** Rewrites the agent's row, or holds the docs to it. */
function expectRow(name: string, cells: string[]) {
  const [docs, row] = [readFileSync(DOCS, "utf8"), `| ${[name, ...cells].join(" | ")} |`];
  const place = new RegExp(`(?<=<!-- support -->[^#]*)^\\| ${name} +\\|.*$`, "m");
  if (process.env.UPDATE_DOCS) writeFileSync(DOCS, docs.replace(place, row));
  else expect(place.exec(docs)?.[0].replace(/ +/g, " ")).toBe(row);
}

describe.for(Object.keys(AGENTS))("%s", (name) => {
  const agent = AGENTS[name];

  test("gives the suite's outcomes, confined, and sees nothing of the user's", {
    timeout: 400_000,
  }, async (context) => {
    needsBubblewrap(context);
    const project = createProject({
      ...REPOSITORY,
      ...markersIn("../home"),
      ...markersIn("../tmp"),
      ...markersIn(".."),
      ".skilltrial/config.yml": 'prices: { "*": { input: 1, output: 5 } }',
    });
    const model = await useAgents(project, [name], (request) => play(agent, request));
    const { json, stderr } = await runOn(project, name, "--max-cost", "100");
    expect(json?.results, stderr).toBeDefined();
    const cases = json.results.flatMap((result) => result.cases);
    const checks = cases.flatMap((each) => each.checks.map((check) => ({ ...check, case: each.id })));
    expect(
      checks
        .filter((check) => !/^(pass|skipped)$/.test(check.outcome))
        .map((check) => `${check.case}: ${check.reason}`),
    ).toEqual([]);

    const order = json.results.find(({ target }) => target === "skill:order");
    expect(order.cases.map((each) => [each.id, ...new Set(outcomes(each.checks))])).toEqual(
      ["simulated", "sibling", "invoked", "mcp", "mcp-limited"].map((id) => [id, "pass"]),
    );
    const skill = json.results.find(({ target }) => target === "skill:greet");
    expect(outcomes(skill.cases)).toEqual(Array(6).fill("pass"));
    expect(skill).toMatchObject({ rates: { recall: 1, specificity: 1, checks: 1 }, baseline: { won: true } });
    expect(model.requests.filter((request) => request.text.includes("leaked-marker"))).toEqual([]);
    const judging = model.requests.filter((request) => request.text.includes("OUTPUT B"));
    expect(
      judging
        .flatMap((request) => request.tools)
        .filter((tool) => /bash|shell|exec_command|read|view|write/i.test(tool)),
    ).toEqual([]);

    // Four requests, each of 100 tokens with the cached ones, over two turns.
    const caseOf = (id: string) => cases.find((each) => each.id === id);
    const { usage } = caseOf("work").trials[0];
    expect(usage).toMatchObject({ input_tokens: 400, output_tokens: 80 });
    // Those that were stopped at the load too. Copilot CLI counts only as it exits, which it may or may not have done by then.
    const counted = skill.cases.filter(({ should_trigger }) => name !== "copilot" || !should_trigger);
    const unpriced = counted.filter(({ trials }) => trials.some(({ usage }) => !(usage.cost_usd > 0)));
    expect(unpriced.map(({ id }) => id)).toEqual([]);
    // The parent asks twice, or on Codex three times, and the subagent at least once.
    expect(caseOf("subagent").trials[0].usage.input_tokens).toBeGreaterThanOrEqual(name === "codex" ? 400 : 300);
    const folders = model.requests
      .filter(({ tools }) => tools.length > 1)
      .flatMap((request) => workspaceOf(request) ?? []);
    expect(new Set(folders)).toEqual(new Set(["/tmp/work/workspace"]));
    const support = (id: string, ...indexes: number[]) => {
      const own = caseOf(id).checks.filter((_, index) => indexes.length === 0 || indexes.includes(index));
      return own.every((check) => check.outcome === "pass") ? "yes" : "skipped";
    };
    const cells = [
      support("work"),
      support("question"),
      support("limited"),
      support("command"),
      support("subagent", 0, 1, 2),
      support("subagent", 3),
      support("hook"),
    ];
    expectRow(name, [...cells, usage.estimated ? "estimated" : "yes"]);
  });

  test("unconfined, inside a repository, it sees nothing of the user's either; a 401 is an error that says how to log in", async (context) => {
    const project = createProject({
      ...skillWith([{ prompt: "Go.", assertions: [says("Done")] }]),
      ...markersIn("../home"),
      ...markersIn("."),
      ".skilltrial/config.yml": "sandbox: {dir: .evals-sandbox}",
    });
    project.commit();
    const model = await useAgents(project, [name], () => ({ status: 401, errorType: "authentication_error" }));
    const { code, cases } = await runOn(project, name, "demo", "--sandbox", "dir");
    expect([code, cases[0].outcome]).toEqual([3, "error"]);
    expect(cases[0].reason).toContain(agent.login);
    expect(model.requests.length).toBeGreaterThan(0);
    expect(model.requests.length).toBeLessThan(5);
    expect(model.requests.flatMap((request) => request.text.match(/.*leaked-marker.*/g) ?? [])).toEqual([]);
    await context.annotate(`The 401 ended the trial after ${cases[0].trials[0].duration_ms} ms.`);
  });
});
