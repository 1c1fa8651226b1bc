import { mkdirSync } from "node:fs";
import type { PlugIn } from "../config/plug-ins.js";
import { registered } from "../config/plug-ins.js";
import { UserError } from "../core/errors.js";
import { memo } from "../core/memo.js";
import type { SandboxMode } from "../core/trial.js";
import type { Child, Environment } from "../system/process.js";
import { findProgram } from "../system/programs.js";
import type { Access } from "./access.js";
import { bubblewrap } from "./bubblewrap.js";
import { type Bind, type Confinement, type Folders, guardFolder } from "./confinement.js";
import type { Gateway } from "./network/gateway.js";
import { forwardBySockets } from "./network/sockets.js";
import { seatbelt } from "./seatbelt.js";

/** A program that is about to start. */
export interface Launch {
  argv: string[];
  cwd: string;
  env: Environment;
  /** It starts its commands in a sandbox inside this one. */
  nests?: boolean;
}

/** A way to confine trials. The private folder is made for it, and must be at the same path inside. */
export interface SandboxDriver {
  /** Whether it can show a folder read-only, at another path. */
  canBind?: boolean;
  /** Whether, given a gateway, it leaves its programs no other way to the network. */
  canLimitNetwork?: boolean;
  /** Called before the first program of each private folder. `access` is what to hide, and what to show all the same. */
  start(folders: Folders, access: Access, env: Environment, gateway?: Gateway): Promise<StartedSandbox>;
}

export interface StartedSandbox {
  /** A second path of the private folder inside, the same in every trial. Programs are told that one. */
  fixedRoot?: string;
  /** What to start on this machine so that the program runs inside. It may read `binds` besides. */
  wrap(launch: Launch, binds: Bind[]): Launch;
  /** In place of `fixedRoot`, where more paths than that differ inside. */
  translate?(text: string): string;
  /** In place of `wrap`, where programs are no children of ours. `account` is a user of its own, and "" the usual one. */
  spawn?(launch: Launch, account?: string): Child;
  /** Halts what its programs left running, until the next one starts. */
  pause?(): Promise<void>;
  /** Called once its programs have ended, whatever became of the trial. */
  stop(): Promise<void>;
}

const CONFINEMENTS: Partial<Record<NodeJS.Platform, Confinement>> = { linux: bubblewrap, darwin: seatbelt };

/** This operating system's, if it has one. */
export const CONFINEMENT = CONFINEMENTS[process.platform];

const RULES = new WeakMap<Access, { program: string; argumentsFor: ReturnType<Confinement["prepare"]> }>();

const os: SandboxDriver = {
  canBind: CONFINEMENT?.canBind,
  canLimitNetwork: CONFINEMENT?.offline !== undefined,
  async start(folders, access, env, gateway) {
    const { program, argumentsFor } = memo(RULES, access, () => {
      const found = CONFINEMENT && findProgram(CONFINEMENT.program, env);
      if (!CONFINEMENT || !found) throw new Error(`${CONFINEMENT?.program ?? "a sandbox program"} was not found`);
      return { program: found, argumentsFor: CONFINEMENT.prepare(access) };
    });
    mkdirSync(guardFolder(folders));
    const forwarding = gateway && forwardBySockets(gateway);
    const offline = forwarding ? (CONFINEMENT?.offline ?? []) : [];
    return {
      fixedRoot: CONFINEMENT?.fixedRoot,
      wrap: ({ argv, cwd, env: variables, nests }, binds) => ({
        argv: [
          program,
          ...offline,
          ...argumentsFor(folders, cwd, [...binds, ...(forwarding?.binds ?? [])], nests),
          ...(forwarding?.argv ?? []),
          ...argv,
        ],
        // A folder that is mounted exists only inside.
        cwd: os.canBind ? folders.workspace : cwd,
        env: variables,
      }),
      stop: async () => forwarding?.close(),
    };
  },
};

const dir: SandboxDriver = { start: async () => ({ wrap: (launch) => launch, stop: async () => {} }) };

export function driverFor(mode: SandboxMode, plugIns: PlugIn[] = []): SandboxDriver {
  const drivers = registered("sandboxes", new Map(Object.entries({ os, dir })), plugIns);
  const driver = drivers.get(mode);
  if (driver) return driver;
  const fix = `Use auto, container, ${[...drivers.keys()].join(", ")}.`;
  throw new UserError({ code: "bad-usage", message: `There is no sandbox named "${mode}".`, fix });
}
