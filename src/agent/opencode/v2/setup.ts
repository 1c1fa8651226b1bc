// OpenCode 2, which is driven through its server. Its saved accounts are in one database with the user's sessions, which no trial
// may have, so its login is a key.
import { join } from "node:path";
import { COMMON_TOOLS } from "../../../core/event.js";
import { urlsIn } from "../../../core/network.js";
import { GUARD_FOLDER } from "../../../sandbox/confinement.js";
import { statOf } from "../../../system/files.js";
import { builtFile } from "../../../system/package.js";
import { type AgentSetting, argumentsAfter, type Product } from "../../agent.js";
import type { Driver, Session, Setup } from "../../headless/driver.js";
import { type Program, versionNotes } from "../../program.js";
import { managedLogins } from "../config.js";
import { foldersOf } from "../config-files.js";
import { type Choice, findProvider, partsOf } from "../provider.js";
import { ownShell } from "../shell.js";
import { installedName, withStatedName } from "../subagent-names.js";
import { trialConfig } from "../trial-config.js";
import { listingBy, questionsTo, usualVariables } from "./ask.js";
import { NO_RESUMING } from "./background.js";
import { lacksImageModel, withStandIn } from "./image-tool.js";
import { mcpWait } from "./mcp-wait.js";
import type { TurnRequest } from "./protocol.js";
import { ServerStream } from "./stream.js";

const PACKAGE = "@opencode/cli";
const OPENCODE_2: Product = {
  title: "OpenCode",
  install: `npm install -g ${PACKAGE}`,
  login:
    'A trial cannot use the accounts of "opencode auth login" in version 2, so set the variable for the provider\'s key',
  tested: "2.2.5",
};

const BRIDGE = builtFile("opencode-bridge.mjs");
/** It takes up an edit of its config at once, so that is where a trial cannot write. */
const CONFIG_FOLDER = `${GUARD_FOLDER}/opencode`;
/** From the weakest to the strongest, as it finds them in a project. */
const SKILL_FOLDERS = [".claude/skills", ".agents/skills", ".opencode/skills"];

export async function setUpVersion2({ path, version }: Program, setting: AgentSetting): Promise<Setup> {
  const command = [process.execPath, BRIDGE, path];
  const list = listingBy(command, setting);
  const provision = await findProvider(setting, questionsTo(path, list, setting));
  const needsStandIn = await lacksImageModel(provision, setting.env, list);
  const config: Choice["config"] = (relay) =>
    needsStandIn ? withStandIn(provision.config(relay)) : provision.config(relay);
  const env = { ...usualVariables(setting.env), ...provision.env };
  const { urlVariable } = provision;
  const { configFolder, dataFolder, stateFolder } = foldersOf(setting.env);
  return {
    command,
    version,
    model: provision.model,
    login: provision.login,
    choices: needsStandIn || !provision.user.allowsImages ? { offersImageTool: needsStandIn } : undefined,
    notes: [
      ...versionNotes(OPENCODE_2, version),
      ...(urlVariable ? [`The key goes to ${urlVariable}, although plain OpenCode 2 ignores that variable.`] : []),
    ],
    traits: {
      product: OPENCODE_2,
      tools: { usual: [...COMMON_TOOLS, "WebFetch", "AskUserQuestion"], further: ["WebSearch"] },
      unseen: undefined,
      hasUnguardedTools: true,
    },
    needs: {
      programs: [path, process.execPath],
      release: { program: path, package: `${PACKAGE}@${version}` },
      readable: [BRIDGE],
      // The last has the password of the user's own server.
      hidden: [configFolder, dataFolder, stateFolder],
      logins: managedLogins(setting.env),
      endpoints: urlsIn(provision.config()),
    },
    drive: (session, rules, relay) => drive({ ...provision, env, config }, session, rules, relay?.url),
  };
}

function drive(provision: Choice, session: Session, rules: string[], relay: string | undefined): Driver {
  const { sandbox, effort } = session;
  const shell = ownShell(session, rules, provision.withheld);
  const stream = new ServerStream(session.trigger !== undefined);
  const [, providerID, id = "", variant] = partsOf(provision.model);
  // With no service chosen, it asks the user at the first search.
  const websearch = rules.includes("WebSearch") && (provision.user.websearch ?? { provider: "random" });
  // These are switched off with the project's config.
  const skills = { paths: SKILL_FOLDERS.map((folder) => join(sandbox.workspace, folder)) };
  const experimental = { image_generate: provision.user.allowsImages };
  const instructions = join(sandbox.workspace, "AGENTS.md");
  return {
    files: {
      ...shell.files,
      [`${CONFIG_FOLDER}/plugins/background.js`]: NO_RESUMING,
      ...(session.mcp && { [`${CONFIG_FOLDER}/plugins/mcp-wait.js`]: mcpWait(session.mcp.servers) }),
      [`${CONFIG_FOLDER}/opencode.json`]: trialConfig(session, rules, {
        shell: shell.path,
        skills,
        websearch,
        experimental,
      }),
    },
    links: statOf(instructions) && { [`${CONFIG_FOLDER}/AGENTS.md`]: sandbox.inside(instructions) },
    env: {
      ...provision.env,
      OPENCODE_CONFIG_DIR: join(sandbox.home, CONFIG_FOLDER),
      OPENCODE_CONFIG_CONTENT: JSON.stringify(provision.config(relay)),
    },
    stream,
    subagentName: installedName,
    readsAnswers: true,
    launch(text, invoked) {
      const request: TurnRequest = {
        session: stream.sessionId,
        model: providerID ? { providerID, id, variant: effort ?? variant } : undefined,
        text: invoked ? argumentsAfter(invoked.name, text) : text,
        ...(invoked && (invoked.kind === "skill" ? { skill: invoked.name } : { command: invoked.statedName })),
      };
      return { args: [], input: `${JSON.stringify(request)}\n`, expands: true };
    },
    complete: async (event) =>
      event.type === "question" ? { ...event, answer: await session.answer(event.text) } : withStatedName(event),
  };
}
