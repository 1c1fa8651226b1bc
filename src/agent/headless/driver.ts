import type { AgentEvent } from "../../core/event.js";
import type { JsonObject } from "../../core/json.js";
import type { Usage } from "../../core/usage.js";
import type { Image } from "../../model/model.js";
import type { Needs } from "../../sandbox/policy.js";
import type { Environment, Exit } from "../../system/process.js";
import type {
  Adapter,
  Agent,
  AgentProfile,
  AgentSetting,
  Conversation,
  ConversationOptions,
  Product,
} from "../agent.js";
import type { Definition } from "../definition.js";
import type { LoginFile } from "../login/files.js";
import type { Route } from "../login/route.js";
import type { TokenKeeper } from "../login/token-keeper.js";
import type { Login } from "./login.js";

/** An agent that runs one process for each turn, prints JSON lines, and resumes by a session id. */
export interface HeadlessAgent
  extends Pick<Agent, "whyNot">,
    Pick<Adapter, "loginFiles">,
    Pick<
      AgentProfile,
      | "keyFix"
      | "unseen"
      | "listing"
      | "reportsCost"
      | "efforts"
      | "heedsOpenAiPolicy"
      | "scriptedTools"
      | "seesImages"
      | "hasUnguardedTools"
    > {
  /** The tools that it offers its users, by our names, and those that it has only when asked. */
  tools: { usual: string[]; further?: string[] };
  product: Product;
  /** The variables that carry its login and endpoint. They are passed on. */
  variables: string[];
  isInstalled(env: Environment): boolean;
  /** Finds its program, login and model, at no cost. */
  setUp(setting: AgentSetting): Promise<Setup>;
}

export interface Setup extends Pick<AgentProfile, "mayFallBack"> {
  /** The words that start it. */
  command: string[];
  version: string;
  model: string | null;
  login: Login;
  notes: string[];
  /** What this version has otherwise than the adapter says. */
  traits?: Partial<Pick<HeadlessAgent, "product" | "tools" | "unseen" | "hasUnguardedTools">>;
  needs: Needs;
  /** The proxies and certificates that its own files name, as variables. */
  connection?: Environment;
  /** Refreshes its stored login outside the sandbox, if a trial cannot. */
  keeper?: TokenKeeper;
  /** The user's settings that change what its model does. */
  choices?: JsonObject;
  /** The files that its login was found in, besides the usual ones. */
  loginFiles?: LoginFile[];
  /** `rules` are the tools that it may use; a judge has none. `relay` is the way to take in place of the provider's address. */
  drive(session: Session, rules: string[], relay: Route | undefined): Driver;
}

export interface Session extends ConversationOptions {
  /** The agent's process holds a real login, which its tools must not open. */
  hasLogin: boolean;
}

/** One conversation's settings and state. */
export interface Driver {
  /** Its settings and the targets in its own form, by path from the fresh HOME. */
  files: Record<string, string>;
  /** Read-only things of the user's that it needs, by the path that links to each from the fresh HOME. */
  links?: Record<string, string>;
  /** The files and folders of the fresh HOME that can name a program or a plug-in for its own process. */
  startupFiles?: string[];
  env: Environment;
  stream: Stream;
  /** Its input stays open for the answer to each question, as a line of JSON. Otherwise answers are its next prompt. */
  readsAnswers?: boolean;
  /** Why its next process must not start, as the trial's files are now. `variables` are all that it would have. */
  whyNotStart?(variables: Environment): string | undefined;
  /** `invoked` is a skill or a command to invoke by name. */
  launch(text: string, invoked: Definition | undefined, images?: Image[]): Launch;
  /** The name that a subagent has for it, if that may not be the one that its author gave it. */
  subagentName?(stated: string): string;
  /** Fills in what the stream leaves out of an event. */
  complete?(event: AgentEvent): Promise<AgentEvent>;
  /** What a process that was stopped had spent, and not reported. */
  unreported?(): AsyncIterable<Usage>;
  unseen?: Conversation["unseen"];
  /** What only the agent's files tell, once its process has ended. */
  afterwards?(): AsyncIterable<AgentEvent> | Iterable<AgentEvent>;
}

export interface Launch {
  args: string[];
  input: string;
  /** The agent puts the target's body in the prompt, and emits no event for it. */
  expands?: boolean;
  /** For this process alone. */
  env?: Environment;
}

/** Turns an agent's messages into events, with no I/O. Unknown ones are passed over. */
export interface Stream {
  /** For resuming. Undefined until the agent has named it. */
  sessionId: string | undefined;
  read(message: JsonObject): AgentEvent[];
  /** Whether the turn is over with this message. */
  isLast(message: JsonObject): boolean;
  /** In place of `isLast`, for an agent whose turn is over only when its process is: whether it got to the end. */
  hasFinished?(exit: Exit): boolean;
  /** What it is in the middle of, where its events do not show that. */
  readonly doing?: string;
  /** What is left to say once the process has ended. */
  end?(exit: Exit): AgentEvent[];
}
