// A login that no relay holds is safe from a trial's commands only where the system can tell those from the agent. Elsewhere the
// trial is refused.
import type { Sandbox } from "../../sandbox/sandbox.js";
import type { Agent } from "../agent.js";
import { canNest } from "./inner-sandbox.js";

const SWITCH = "SKILLTRIAL_EXPOSE_LOGIN";

/** From this process's own environment, which no file of a repository can add to. */
export function mayExposeLogin(): boolean {
  return process.env[SWITCH] === "1";
}

export interface Exposure {
  problem: string;
  fix: string;
}

/** `where` completes "could read your login ...". */
export function exposure(where: string, keyFix: string | undefined): Exposure {
  const accept = `you trust these suites, set ${SWITCH}=1.`;
  return {
    problem: `A trial could read your login ${where}.`,
    fix: keyFix ? `${keyFix}, which a trial never gets. Or, if ${accept}` : `If ${accept}`,
  };
}

export function sentencesOf({ problem, fix }: Exposure): string {
  return `${problem} ${fix}`;
}

/** Whether a trial that could read a login is refused there. */
export function refusesExposure({ isConfined }: Sandbox): boolean {
  return isConfined && !mayExposeLogin();
}

let hasNested = false;

/** Undefined if the login is safe there, or the user has accepted that it is not, as with an unconfined trial. */
export async function exposureIn(sandbox: Sandbox, agent: Agent): Promise<Exposure | undefined> {
  if (!refusesExposure(sandbox) || !agent.holdsLogin?.(sandbox)) return undefined;
  // The relay takes the place of the provider's address, and so is left out when a trial is to get that address.
  const address = !sandbox.hasLoginFiles && Object.keys(sandbox.variables).find((name) => name.endsWith("_BASE_URL"));
  const keyFix = address ? `Take ${address} out of --env, and use an API key` : agent.profile.keyFix;
  if (agent.profile.hasUnguardedTools) return exposure("with this agent's file tools", keyFix);
  if (sandbox.mode !== "os") return exposure(`in the ${sandbox.mode} sandbox`, keyFix);
  const { loginReaders } = agent.profile.needs;
  if (loginReaders) {
    const isClosed = loginReaders.length > 0 || !sandbox.hasLoginFiles;
    return isClosed ? undefined : exposure("on macOS, since the agent has no executable of its own", keyFix);
  }
  hasNested ||= await canNest(sandbox);
  return hasNested ? undefined : exposure("here, since this system gives its commands no sandbox of their own", keyFix);
}
