import { stripVTControlCharacters } from "node:util";
import type { AgentEvent, AgentFault } from "../../core/event.js";
import { endOf, oneLine } from "../../core/text.js";
import { ourMcpName, withDistinctNames } from "../../mcp/access.js";
import { furnishHome } from "../../sandbox/home.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import type { Environment, Exit } from "../../system/process.js";
import type { Conversation, ConversationOptions, Product, Turn } from "../agent.js";
import { toolOf } from "../allowed-tools.js";
import { closeGracefully, messagesOf } from "../child.js";
import { delegation, rootVariables } from "../definition.js";
import { exposure, refusesExposure, sentencesOf } from "../login/exposure.js";
import { whyLinked } from "../login/links.js";
import type { Route } from "../login/route.js";
import { guardShells } from "../login/shells.js";
import { changedStartupFile } from "../login/startup-files.js";
import { SkillReads } from "../skill-reads.js";
import type { Setup } from "./driver.js";

/** They save the session after their last event, and a follow-up depends on that. */
const EXIT_GRACE_MS = 10_000;

interface Prepared {
  product: Product;
  setup: Setup;
  /** The user's login variables. */
  env: Environment;
  route: Route | undefined;
  /** The variables that its commands must not get. */
  secrets: string[];
  holdsLogin(sandbox: Sandbox): boolean;
  keyFix: string | undefined;
  /** All that it has, by our names. */
  tools: string[];
}

/** Each turn is one process, which resumes the session of the one before. */
export function converse(
  { product, setup, env, route, secrets, holdsLogin, keyFix, tools }: Prepared,
  session: ConversationOptions,
  rules: string[],
): Conversation {
  const { sandbox, definitions } = session;
  const relayed = route?.isFor(sandbox) ? route : undefined;
  const hasLogin = holdsLogin(sandbox);
  const mcp = session.mcp && withDistinctNames(session.mcp);
  const driver = setup.drive({ ...session, mcp, hasLogin }, rules, relayed);
  const { stream } = driver;
  const loginLinks = { ...setup.login.links, ...setup.login.cloud?.links };
  furnishHome(sandbox, driver.files, { ...loginLinks, ...driver.links });
  const withheld = [...secrets, ...Object.keys(relayed?.env ?? {})];
  const { env: guard, overlays } = guardShells(sandbox, withheld, hasLogin);

  const { pluginRoot } = definitions.find((each) => each.pluginRoot) ?? {};
  const given = {
    ...env,
    ...sandbox.barAncestors(),
    ...(pluginRoot && rootVariables(sandbox.workspace, pluginRoot)),
    ...driver.env,
    ...relayed?.env,
    ...guard,
  };
  // A driver unsets the login variables that it has no use for, which must not undo `--env`.
  const variables = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
  const reads = new SkillReads(definitions);
  let exit: Exit = { code: 0, stderr: "" };
  let hasResponded = false;
  let running: Promise<unknown> | undefined;

  const guardsLogin = hasLogin && refusesExposure(sandbox);

  /** Why the next process would show its login to the trial. */
  async function whyExposed(): Promise<string | undefined> {
    if (!guardsLogin) return undefined;
    const changed = changedStartupFile(sandbox, driver.startupFiles ?? [], driver.files);
    if (changed) return sentencesOf(exposure(`through its change to ~/${changed}`, keyFix));
    const linked = await whyLinked(sandbox, Object.keys(loginLinks));
    return linked && `${product.title} was not started, since ${linked}`;
  }

  async function* runProcess({ text, invoke: invoked, images }: Turn): AsyncGenerator<AgentEvent> {
    const refusal = driver.whyNotStart?.(sandbox.variablesWith(variables)) ?? (await whyExposed());
    if (refusal) return yield { type: "error", kind: "blocked", message: refusal };
    // The trial may have ended while it waited for its login.
    if (session.signal.aborted) return;
    const { args, input, expands, env: own } = driver.launch(text, invoked, images);
    const argv = [...setup.command, ...args];
    const child = sandbox.start(argv, { ...variables, ...own }, { isAgent: true, nests: hasLogin, overlays });
    running = child.exited;
    child.write(input);
    if (!driver.readsAnswers) child.closeInput();
    if (invoked && expands) yield { type: "skill", name: invoked.name, explicit: true };
    const messages = messagesOf(child);
    let isOver = false;
    while (!isOver) {
      const next = await messages.next();
      if (next.done) break;
      isOver = stream.isLast(next.value);
      for (const read of stream.read(next.value)) {
        const event = withOurToolName((await driver.complete?.(read)) ?? read);
        yield event;
        if (event.type === "question" && driver.readsAnswers) child.write(`${JSON.stringify(event.answer)}\n`);
      }
    }
    exit = await closeGracefully(child, messages, EXIT_GRACE_MS);
    exit = { ...exit, stderr: stripVTControlCharacters(exit.stderr) };
    for await (const event of driver.afterwards?.() ?? []) yield withOurToolName(event);
    // Our hook may have refused a call or replaced its output, so the turn says nothing of the target.
    const linked = guardsLogin && !session.signal.aborted && (await whyLinked(sandbox, Object.keys(loginLinks)));
    yield* (stream.end?.(exit) ?? []).filter(({ type }) => !linked || type !== "error");
    if (linked) return yield { type: "error", kind: "blocked", message: linked };
    if (stream.hasFinished?.(exit) ?? (isOver && exit.code === 0)) {
      exit = { ...exit, code: 0 };
      return;
    }
    // Exit 1 or 2 before any event is how they refuse a flag.
    const isRefusal = stream.sessionId === undefined && (exit.code === 1 || exit.code === 2);
    const said = oneLine(endOf(exit.stderr, 600), 200) || "it gave no reason";
    const what = isRefusal ? "did not start" : "ended before its turn did";
    yield {
      type: "error",
      kind: isRefusal ? "config" : "other",
      message: `${product.title} ${setup.version} ${what} (exit ${exit.code}): ${said}`,
    };
  }

  function withOurToolName(event: AgentEvent): AgentEvent {
    if (event.type !== "tool_call" || tools.includes(event.tool)) return event;
    return { ...event, tool: ourMcpName(mcp?.servers ?? [], event.tool) ?? event.tool };
  }

  /** With no login to be found, that is the cause of any failure before the model has answered. */
  function failure(stated: AgentFault, message: string): AgentEvent {
    const { isFound, key } = setup.login;
    const kind = !hasResponded && isFound === false ? "auth" : stated;
    if (kind !== "auth") return { type: "error", kind, message };
    const sentences = [oneLine(message, 220).replace(/\.$/, ""), key && `It used the key in ${key}`, product.login];
    return { type: "error", kind, message: sentences.filter(Boolean).join(". ") };
  }

  async function* runTurn(turn: Turn): AsyncGenerator<AgentEvent> {
    const answers: string[] = [];
    for await (const event of runProcess(turn)) {
      if (event.type === "error") return yield failure(event.kind, event.message);
      hasResponded ||= event.type === "text" || event.type === "tool_call";
      if (event.type === "question" && event.answer !== null && !driver.readsAnswers) answers.push(event.answer);
      yield event;
      yield* reads.after(event);
    }
    if (answers.length > 0 && !session.signal.aborted) yield* runTurn({ text: answers.join("\n") });
  }

  return {
    async *send(turn) {
      const { text, invoke: invoked } = turn;
      if (!hasResponded) yield { type: "init", tools: tools.filter((tool) => rules.map(toolOf).includes(tool)) };
      const subagent = invoked?.kind === "agent" && (driver.subagentName?.(invoked.statedName) ?? invoked.statedName);
      const events = runTurn(subagent ? { text: delegation(subagent, text) } : turn);
      yield* setup.keeper?.during(events) ?? events;
    },
    async close() {
      // A program that was told to stop may still be writing what it spent.
      await running;
      return exit;
    },
    doing: () => stream.doing,
    unreported: driver.unreported,
    unseen: driver.unseen,
  };
}
