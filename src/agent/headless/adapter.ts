import { asStrings, extractJson } from "../../core/json.js";
import { isRealKey, secretsWithin } from "../../core/secret-parts.js";
import { Masker, mapStrings } from "../../core/secrets.js";
import { quote } from "../../core/text.js";
import type { Usage } from "../../core/usage.js";
import { sumUsage } from "../../core/usage.js";
import { mergeAccess } from "../../sandbox/access.js";
import { CERTIFICATE_VARIABLES, PROXY_VARIABLES } from "../../sandbox/environment.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { pickVariables } from "../../system/programs.js";
import {
  type Adapter,
  type Conversation,
  type ConversationOptions,
  type ModelAnswer,
  type ModelQuestion,
  rulesOf,
} from "../agent.js";
import { whyUnguarded } from "../guard.js";
import { cloudLoginFiles } from "../login/cloud.js";
import { loginReaders } from "../login/readers.js";
import { routeTo } from "../login/route.js";
import { withheldKeys } from "../login/shells.js";
import { converse } from "./conversation.js";
import type { HeadlessAgent } from "./driver.js";

export function headlessAdapter(agent: HeadlessAgent): Adapter {
  const { variables, listing, whyNot, heedsOpenAiPolicy, scriptedTools, keyFix } = agent;
  return {
    product: agent.product,
    variables,
    loginFiles: agent.loginFiles,
    isInstalled: (env) => agent.isInstalled(env),
    async prepare(setting) {
      const setup = await agent.setUp(setting);
      const { model, version, login } = setup;
      const { product, tools, unseen, hasUnguardedTools } = { ...agent, ...setup.traits };
      const credentials = Object.values(login.links);
      const { cloud, provider } = login;
      const connection = pickVariables(setup.connection ?? {}, [...PROXY_VARIABLES, ...CERTIFICATE_VARIABLES]);
      const env = { ...pickVariables(setting.env, variables), ...cloud?.env, ...connection };
      const route = await routeTo(provider, { ...setting.env, ...connection });
      const secrets = asStrings([login.key, login.secrets, cloud?.secrets, Object.keys(provider?.keys ?? {})].flat());
      const keyVariables = [...new Set(secrets)].filter((name) => isRealKey(setting.env[name]));
      const cloudFiles = cloud?.files ?? [];
      const mask = new Masker(pickVariables(setting.env, keyVariables)).values;
      const holdsLogin = (sandbox: Sandbox): boolean =>
        sandbox.hasLoginFiles ||
        (!route?.isFor(sandbox) && !login.isOnInput && withheldKeys(secrets, sandbox).length > 0);
      const open = (session: ConversationOptions, rules: string[]): Conversation =>
        converse(
          {
            product,
            setup,
            env,
            route,
            secrets,
            holdsLogin,
            keyFix,
            tools: [...tools.usual, ...(tools.further ?? [])],
          },
          session,
          rules,
        );
      const addresses = asStrings([route && provider?.url, setup.needs.endpoints, cloud?.endpoints].flat());
      const ownLogin = `${product.title} uses your own login, with your settings, skills and memory switched off.`;
      return {
        profile: {
          name: setting.name,
          model,
          mayFallBack: setup.mayFallBack,
          version,
          billing: login.billing,
          keyVariables,
          reportsCost: agent.reportsCost,
          efforts: agent.efforts,
          notes: setup.notes,
          loginNote: credentials.length > 0 ? ownLogin : undefined,
          keyFix,
          hasUnguardedTools,
          needs: {
            ...setup.needs,
            ...mergeAccess(
              setup.needs,
              { [login.isReadOnly ? "readable" : "writable"]: credentials },
              { readable: [...cloudFiles, ...Object.values(pickVariables(connection, CERTIFICATE_VARIABLES))] },
            ),
            logins: [...credentials, ...cloudFiles, ...(setup.needs.logins ?? [])],
            loginLinks: Object.keys(login.links),
            loginReaders: loginReaders(setup.command[0] ?? ""),
            endpoints: asStrings([route?.url, ...addresses]),
          },
          listsServersAtStart: !product.isUnverified,
          choices: { ...setup.choices, addresses },
          reportsActivation: true,
          needsDescription: true,
          unseen,
          listing,
          heedsOpenAiPolicy,
          scriptedTools,
          seesImages: agent.seesImages,
        },
        loginFiles: [
          { secrets: () => Object.values(connection).flatMap(secretsWithin) },
          ...(setup.loginFiles ?? []),
          ...(cloud ? cloudLoginFiles(cloud) : []),
        ],
        whyNot(demand) {
          const type = demand.hookTypes?.find((each) => each !== "command");
          return (
            whyNot?.(demand) ??
            whyUnguarded(product.title, demand.allowedTools) ??
            (type && `a hook of type ${quote(type)} cannot be installed in ${product.title}`)
          );
        },
        isLoggedIn: () => Promise.resolve(login.isFound),
        proxies: pickVariables(connection, PROXY_VARIABLES),
        holdsLogin,
        place: ({ kind, name }) => (kind === "skill" ? `.agents/skills/${name}` : undefined),
        open: (session) => open(session, rulesOf(session, tools.usual)),
        async ask(question, sandbox, signal) {
          const session = { sandbox, signal, definitions: [], allowedTools: [], answer: async () => null };
          // A provider may quote the key that it refuses.
          return mapStrings(await ask(open(session, []), question), mask);
        },
      };
    },
  };
}

/** The schema goes in the prompt, since these agents cannot be held to one. */
async function ask(
  conversation: Conversation,
  { system, prompt, images, schema }: ModelQuestion,
): Promise<ModelAnswer> {
  const text = `${system}\n\nUse no tools. Answer with one JSON object and nothing else. Its schema:\n${JSON.stringify(schema)}\n\n${prompt}`;
  const spent: Usage[] = [];
  let said = "";
  let model: string | undefined;
  const total = (): Usage => ({ model, ...sumUsage(spent) });
  for await (const event of conversation.send({ text, images })) {
    if (event.type === "usage") spent.push(event);
    if (event.type === "init") model = event.model ?? model;
    if (event.type === "text") said = event.text;
    if (event.type === "error") return { fault: event.kind, message: event.message, usage: total() };
  }
  return { value: extractJson(said) ?? said, usage: total() };
}
