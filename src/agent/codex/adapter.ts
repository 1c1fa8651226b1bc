import { COMMON_TOOLS } from "../../core/event.js";
import { urlsIn } from "../../core/network.js";
import type { Environment } from "../../system/process.js";
import { findProgram } from "../../system/programs.js";
import { proxyOf } from "../../system/proxy.js";
import type { Adapter, Product } from "../agent.js";
import { headlessAdapter } from "../headless/adapter.js";
import { locate } from "../program.js";
import { codexFolder, loginFiles, readConfig, readDotenv } from "./config.js";
import { drive } from "./driver.js";
import { ACCESS_TOKEN, findProvider, KEYS } from "./provider.js";
import { accessTo, keeperOf, NO_REFRESH } from "./refresh.js";

const CODEX: Product = {
  title: "Codex",
  install: "npm install -g @openai/codex",
  login: 'Run "codex login", or set CODEX_API_KEY',
  tested: "0.177.3",
};

const REPLACED =
  "OPENAI_BASE_URL takes the place of the provider in Codex's config, although plain Codex ignores it. Unset it to use that provider.";
const BY_SHELL = "Codex has no such tool: it reads, searches and loads skills through its shell";

const WITH_PROFILE = /^codex(:descriptions)?:profile=([\w-]+)$/;

interface CodexOptions {
  /** Left to itself, it shows its model the names of skills and not their descriptions. */
  showsDescriptions: boolean;
  /** As its `--profile` takes it. */
  profile?: string;
}

/** Undefined unless the name is like `codex:profile=work`. */
export function codexWithProfile(name: string): Adapter | undefined {
  const [, descriptions, profile] = WITH_PROFILE.exec(name) ?? [];
  return profile ? codexAdapter({ showsDescriptions: descriptions !== undefined, profile }) : undefined;
}

/** The user's own Codex. */
export function codexAdapter({ showsDescriptions, profile }: CodexOptions): Adapter {
  return headlessAdapter({
    product: CODEX,
    variables: [...KEYS, ACCESS_TOKEN, "OPENAI_BASE_URL"],
    keyFix: "Set CODEX_API_KEY",
    loginFiles: (env) => loginFiles(env, profile),
    isInstalled: (env) => !showsDescriptions && findProgram("codex", env) !== undefined,
    listing: showsDescriptions
      ? { description: 1024, total: [{ room: 22_000, on: "a model with a 272k context" }] }
      : undefined,
    tools: { usual: [...COMMON_TOOLS, "WebSearch"] },
    heedsOpenAiPolicy: true,
    efforts: "any",
    seesImages: true,
    scriptedTools: ["Bash"],
    unseen: {
      tools: {
        ...Object.fromEntries(["Read", "Glob", "Grep", "Skill"].map((tool) => [tool, BY_SHELL])),
        WebFetch: "Codex has no such tool",
        AskUserQuestion: "Codex does not report its questions as calls",
      },
      blockedByHooks: "Codex does not report a call that a hook blocked",
    },
    whyNot({ kind, protocol }) {
      if (kind === "command") return "Codex has no slash commands when it runs headless";
      return protocol === "cursor" ? "Codex does not run hooks that are written for Cursor" : undefined;
    },

    async setUp(setting) {
      const dotenv = readDotenv(setting.env);
      const env = { ...setting.env, ...dotenv };
      const { path, version, notes } = await locate("codex", CODEX, setting);
      const own = readConfig(env, setting.root, profile);
      const { config, login, ...provision } = findProvider(env, own);
      const { choices } = own;
      const model = setting.model ?? own.model;
      const isReplaced = env.OPENAI_BASE_URL && (own.values.model_provider ?? own.values.openai_base_url);
      const proxies = forAllSchemes(env);
      const [stored] = Object.values(login.links);
      const settings = {
        env: { ...provision.env, ...NO_REFRESH },
        secrets: [...KEYS, ACCESS_TOKEN, ...(login.secrets ?? []), ...(login.cloud?.secrets ?? [])],
        showsDescriptions,
      };
      const listing = showsDescriptions
        ? "Codex is made to show its model each skill's description, which it does not do by default."
        : `Codex shows its model the names of skills but not their descriptions, so a trigger case tests the name. "--agent codex:descriptions${profile ? `:profile=${profile}` : ""}" shows them.`;
      return {
        command: [path],
        version,
        model,
        login,
        notes: [...notes, listing, ...(isReplaced ? [REPLACED] : [])],
        needs: {
          programs: [path, process.execPath],
          endpoints: urlsIn(config()),
          logins: own.logins,
          ...(stored ? accessTo(stored) : { hidden: [codexFolder(env)] }),
        },
        keeper: stored
          ? keeperOf(stored, path, setting, { ...provision.env, ...proxies }, profile !== undefined)
          : undefined,
        connection: { ...proxies, ...dotenv },
        choices,
        drive: (session, rules, relay) =>
          drive({ ...settings, config: { ...config(relay), ...choices, ...(model && { model }) } }, session, rules),
      };
    },
  });
}

/** Unlike the other agents, Codex reads ALL_PROXY where no other proxy is set. */
function forAllSchemes(env: Environment): Environment {
  const proxy = env.all_proxy || env.ALL_PROXY;
  return proxy?.startsWith("http") && !proxyOf(env, true) ? { HTTPS_PROXY: proxy, HTTP_PROXY: proxy } : {};
}
