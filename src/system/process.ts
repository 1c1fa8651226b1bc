import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn, spawnSync } from "node:child_process";
import { constants } from "node:os";
import type { Readable } from "node:stream";
import crossSpawn from "cross-spawn";
import { messageOf } from "../core/errors.js";
import { KiB } from "../core/limits.js";
import { detach, endOf } from "../core/text.js";

export type Environment = Record<string, string | undefined>;

export interface Command {
  argv: string[];
  cwd: string;
  env: Environment;
}

/** A running program and everything in its process group. */
export interface Child {
  pid: number | undefined;
  /** A program that has stopped reading is not an error. */
  write(text: string): void;
  closeInput(): void;
  /** Must be read to its end, or the program blocks. */
  stdout: AsyncIterable<string>;
  /** Resolves once the program is gone and its stderr is read. Never rejects. */
  exited: Promise<Exit>;
  /** Asks the group to end, then insists. */
  stop(): void;
}

export interface Exit {
  /** As a shell reports it: 128 + n after signal n, and 127 when it could not start. */
  code: number;
  /** The end of what it wrote to stderr. */
  stderr: string;
}

const GRACE_MS = 1000;
const STDERR_LENGTH = 16 * KiB;
const isWindows = process.platform === "win32";

const runningPids = new Set<number | undefined>();

export function isOwnChild(pid: number): boolean {
  return runningPids.has(pid);
}

export function start({ argv: [program = "", ...args], cwd, env }: Command): Child {
  const child = isWindows
    ? spawnOnWindows(program, args, cwd, env)
    : spawn(program, args, { cwd, env, detached: true });
  let stderr = "";
  let isRunning = true;
  runningPids.add(child.pid);
  child.stdin.on("error", () => {});
  child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
    stderr = (stderr + chunk).slice(-STDERR_LENGTH - 1);
  });
  // Without a listener Node discards unread output when the program exits.
  child.stdout.setEncoding("utf8").on("readable", () => {});

  const ended = new Promise<number>((resolve) => {
    child.on("error", (error) => {
      stderr += error.message;
      resolve(127);
    });
    child.on("exit", (code, signal) => resolve(code ?? 128 + (signal ? constants.signals[signal] : 0)));
  });
  const stderrClosed = new Promise((resolve) => child.stderr.on("close", resolve));
  const exited = ended.then(async (code) => {
    isRunning = false;
    runningPids.delete(child.pid);
    if (!isWindows) signalGroup(child, "SIGKILL");
    abandonWhenIdle(child.stdout);
    abandonWhenIdle(child.stderr);
    await stderrClosed;
    return { code, stderr: endOf(stderr, STDERR_LENGTH) };
  });

  return {
    pid: child.pid,
    write: (text) => void child.stdin.write(text),
    closeInput: () => void child.stdin.end(),
    stdout: readToEnd(child.stdout),
    exited,
    stop() {
      if (!isRunning) return;
      signalGroup(child, "SIGTERM");
      const insist = setTimeout(() => signalGroup(child, "SIGKILL"), GRACE_MS);
      void ended.then(() => clearTimeout(insist));
    },
  };
}

/** cross-spawn starts `.cmd` files, and throws at an argument that cmd cannot take. That is then a program which could not start. */
function spawnOnWindows(
  program: string,
  args: string[],
  cwd: string,
  env: Environment,
): ChildProcessWithoutNullStreams {
  try {
    return crossSpawn.spawn(program, args, { cwd, env, windowsHide: true });
  } catch (error) {
    const failure = "console.error(process.argv[1]); process.exit(127)";
    return spawn(process.execPath, ["-e", failure, `${program}: ${messageOf(error)}`], { windowsHide: true });
  }
}

/** Windows has no process groups. Where its way to end a tree fails, at least the program itself is ended. */
function signalGroup(child: ChildProcess, signal: NodeJS.Signals): void {
  const { pid } = child;
  if (pid === undefined) return;
  try {
    if (!isWindows) process.kill(-pid, signal);
    else if (spawnSync("taskkill", ["/pid", String(pid), "/T", "/F"], { windowsHide: true }).status !== 0) child.kill();
  } catch {
    // The group is already empty.
  }
}

/** A process that left the group can hold a pipe open for ever. */
function abandonWhenIdle(stream: Readable): void {
  if (stream.destroyed) return;
  const timer = setInterval(() => {
    // Waiting one more turn lets a busy event loop read what is already in the pipe.
    setImmediate(() => stream.readableLength === 0 && stream.destroy());
  }, GRACE_MS).unref();
  stream.on("close", () => clearInterval(timer));
}

async function* readToEnd(stream: Readable): AsyncGenerator<string> {
  try {
    yield* stream;
  } catch {
    // Abandoned, which is its end.
  }
}

export interface Finished extends Exit {
  stdout: string;
  /** The middle of stdout was dropped. */
  truncated: boolean;
  timedOut: boolean;
}

export interface FinishOptions {
  input?: string;
  /** For a server, which may end with its input: that stays open until the output has this. */
  answer?: RegExp;
  timeoutMs?: number;
  signal?: AbortSignal;
  maxOutput?: number;
}

/** Gives a program its input and waits for it, in bounded time and memory. */
export async function finish(child: Child, options: FinishOptions = {}): Promise<Finished> {
  const { input, answer, timeoutMs, signal, maxOutput = 1024 * KiB } = options;
  let timedOut = false;
  const onTimeout = (): void => {
    timedOut = true;
    child.stop();
  };
  const timer = timeoutMs === undefined ? undefined : setTimeout(onTimeout, timeoutMs);
  const release = onAbort(signal, () => child.stop());
  if (input) child.write(input);
  if (!answer) child.closeInput();

  const half = maxOutput / 2;
  let [head, tail, truncated] = ["", "", false];
  for await (const chunk of child.stdout) {
    const room = Math.max(0, half - head.length);
    head += chunk.slice(0, room);
    if (answer?.test(head)) child.closeInput();
    tail += chunk.slice(room);
    if (tail.length > half) [tail, truncated] = [detach(tail.slice(-half)), true];
  }
  const exit = await child.exited;
  clearTimeout(timer);
  release();
  const stdout = head + (truncated ? "\n[… output left out …]\n" : "") + tail;
  return { ...exit, stdout, truncated, timedOut };
}

/** Calls `listener` on abort, or at once if that is past. Returns the way to stop listening. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal?.aborted) listener();
  signal?.addEventListener("abort", listener);
  return () => signal?.removeEventListener("abort", listener);
}
