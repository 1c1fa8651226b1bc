// Tells a server, which never ends, from a command whose end is still to come.
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { parseStatus } from "../../../system/process-status.js";

/** A command in the background. */
export interface Command {
  text: string;
  pid: number;
  outputFile: string;
}

interface Activity {
  listens: boolean;
  /** Grows while it works. */
  workMs: number;
}

/** A server that waits for a request stays well below this share of a processor, and a test that listens stays above it. */
const IDLE_SHARE = 0.05;
const TICK_MS = 10;
const TCP_LISTEN = "0A";
const LOCAL_ADDRESS = /(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):\d|\bport[ :=]+\d/i;

/** Starts to watch a command. The function that it gives says whether that listens on a port, and has been idle for the `ms` since. */
export function watchForServer(command: Command, platform = process.platform): (ms: number) => boolean {
  const activityOf = platform === "linux" ? byProcesses : byOutput;
  const before = activityOf(command);
  return (ms) => {
    const { listens, workMs } = activityOf(command);
    return listens && Math.abs(workMs - before.workMs) < ms * IDLE_SHARE;
  };
}

/** Where no process can be looked at, it must name its address, and each byte that it prints counts as a second's work. */
function byOutput({ text, outputFile }: Command): Activity {
  const output = stripVTControlCharacters(read(outputFile));
  return { listens: LOCAL_ADDRESS.test(`${text}\n${output}`), workMs: output.length * 1000 };
}

function byProcesses({ pid }: Command): Activity {
  const all = list("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map((id) => ({ id, ...parseStatus(read(`/proc/${id}/stat`)) }));
  // One whose parent has ended is still in the command's group.
  const own = new Set(all.filter(({ id, group }) => id === String(pid) || group === String(pid)));
  for (const { id } of own) for (const each of all) if (each.parent === id) own.add(each);
  return {
    listens: [...own].some(({ id }) => listens(id)),
    workMs: [...own].reduce((sum, { ticks = 0 }) => sum + ticks * TICK_MS, 0),
  };
}

function listens(pid: string): boolean {
  const open = list(`/proc/${pid}/fd`).map((fd) => orElse(() => readlinkSync(`/proc/${pid}/fd/${fd}`), ""));
  return ["tcp", "tcp6"]
    .flatMap((table) => read(`/proc/${pid}/net/${table}`).split("\n"))
    .map((row) => row.trim().split(/\s+/))
    .some((columns) => columns[3] === TCP_LISTEN && open.includes(`socket:[${columns[9]}]`));
}

const read = (path: string): string => orElse(() => readFileSync(path, "utf8"), "");
const list = (path: string): string[] => orElse(() => readdirSync(path), []);

/** A process may end while it is looked at. */
function orElse<T>(look: () => T, gone: T): T {
  try {
    return look();
  } catch {
    return gone;
  }
}
