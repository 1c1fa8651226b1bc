import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import type { Job as QueuedJob } from "bullmq";
import { messageOf, UserError } from "../../core/errors.js";
import { hashOf } from "../../core/hash.js";
import { mapStrings } from "../../core/secrets.js";
import type { Tree } from "../../core/tree.js";
import { VERSION } from "../../core/version.js";
import { digestOf } from "../../sandbox/container/images.js";
import { removeSharedCopies } from "../../sandbox/mounts.js";
import type { SandboxSettings } from "../../sandbox/policy.js";
import { restoreTree } from "../../sandbox/restore.js";
import { watchedPrefix } from "../../sandbox/watchdog.js";
import { BlobStore } from "../../store/blobs.js";
import { removeFolder } from "../../system/files.js";
import { onAbort } from "../../system/process.js";
import { type JobHost, runJob, wasRateLimited } from "../job.js";
import { jobHostFor, prepareAgents } from "../local.js";
import { Throttle } from "../throttle.js";
import { BlobTransfer, blobsOf } from "./blob-transfer.js";
import { connect } from "./connection.js";
import { type Answers, KEEP_SECONDS, KEYS, QUEUE_NAME, type Reply, type Task } from "./protocol.js";

/** A dead worker's jobs go to another after about the sum of these. */
const LOCK = { lockDuration: 10_000, stalledInterval: 2000, maxStalledCount: 2 };
/** How runners know that there is a worker. */
const PULSE = { everyMs: 2000, lastsMs: 8000 };
/** After this many tasks, a worker's files are dropped the next time that it is idle. */
const TASKS_PER_CACHE = 500;

export interface WorkerOptions {
  url: string;
  concurrency: number;
  /** The worker's own choice. No job can loosen it. */
  sandbox: SandboxSettings;
  /** Stops the worker. Its running jobs go back to the queue. */
  signal: AbortSignal;
  onEvent(message: string): void;
}

/** A worker's files, and the agents that were prepared from them. */
interface WorkerCache {
  folder: string;
  blobs: BlobStore;
  transfer: BlobTransfer;
  hosts: Map<string, Promise<JobHost>>;
  tasks: number;
}

/** Does tasks from the queue until it is stopped. */
export async function serveQueue({ url, concurrency, sandbox, signal, onEvent }: WorkerOptions): Promise<void> {
  const { bullmq, redis, address } = await connect(url);
  setMaxListeners(0, signal);
  const openCache = (): WorkerCache => {
    const folder = mkdtempSync(watchedPrefix(sandbox.parent));
    const blobs = new BlobStore(join(folder, "blobs"));
    return { folder, blobs, transfer: new BlobTransfer(redis, blobs), hosts: new Map(), tasks: 0 };
  };
  let cache = openCache();
  const running = new Set<Promise<unknown>>();

  // The runner cannot slow the jobs that it has already posted, so each worker backs off for itself.
  const throttle = new Throttle(concurrency, signal);
  throttle.open();

  /** Returns the reply, if it made one. */
  async function take({ id = "", data: task }: QueuedJob<Task>): Promise<Reply | undefined> {
    const [answered, pulse] = await redis.mget(KEYS.reply(id), KEYS.pulse(task.runner));
    // A runner of another version may have no pulse, and is still owed its refusal.
    if (pulse === null && task.version === VERSION)
      return void onEvent(`dropped, as its runner is gone: ${titleOf(task)}`);
    if (signal.aborted) return undefined;
    let reply: Reply | undefined;
    if (answered === null) {
      reply = await perform(task, cache, sandbox, signal).then(
        (answer): Reply => ({ answer }),
        (error: unknown): Reply => {
          if (error instanceof UserError) return { refusal: error.diagnostics };
          throw error;
        },
      );
      if (signal.aborted) return undefined;
      await redis.set(KEYS.reply(id), JSON.stringify(reply), "EX", KEEP_SECONDS, "NX");
      onEvent("refusal" in reply ? `refused: ${reply.refusal.at(-1)?.message}` : `done: ${titleOf(task)}`);
    }
    const inbox = KEYS.inbox(task.runner);
    await Promise.all([redis.rpush(inbox, id), redis.expire(inbox, KEEP_SECONDS)]);
    return reply;
  }

  // A task that ends with no reply is posted again by its runner, so nothing is retried here.
  const processor = async (job: QueuedJob<Task>): Promise<void> => {
    if (running.size === 0 && cache.tasks >= TASKS_PER_CACHE) {
      void removeFolder(cache.folder).catch(() => {});
      void removeSharedCopies(cache.blobs);
      cache = openCache();
    }
    cache.tasks++;
    const work = throttle
      .run(() => take(job), metRateLimit)
      .catch((error: unknown) => onEvent(`failed: ${messageOf(error)}`));
    running.add(work);
    await work;
    running.delete(work);
  };
  const worker = new bullmq.Worker<Task>(QUEUE_NAME, processor, { connection: redis, concurrency, ...LOCK }).on(
    "error",
    () => {},
  );
  await worker.waitUntilReady();
  const beat = (): void => void redis.set(KEYS.workers, "", "PX", PULSE.lastsMs).catch(() => {});
  const pulse = setInterval(beat, PULSE.everyMs);
  redis.on("ready", beat);
  beat();
  onEvent(`serving ${address} with ${concurrency} slots, sandbox ${sandbox.mode}`);

  await new Promise<void>((resolve) => onAbort(signal, resolve));
  clearInterval(pulse);
  await worker.close(redis.status !== "ready");
  redis.disconnect();
  await Promise.all(running);
  await removeFolder(cache.folder);
  await removeSharedCopies(cache.blobs);
}

function metRateLimit(reply: Reply | undefined): boolean {
  return reply !== undefined && "answer" in reply && "grading" in reply.answer && wasRateLimited(reply.answer);
}

function titleOf({ request }: Task): string {
  if (request.type !== "job") return request.type;
  const { target, arm, repeat } = request.job.spec;
  return `${target.kind}:${target.name}, trial ${repeat} (${arm})`;
}

async function perform(
  task: Task,
  cache: WorkerCache,
  sandbox: SandboxSettings,
  signal: AbortSignal,
): Promise<Answers[keyof Answers]> {
  if (task.version !== VERSION)
    refuse(`It has skilltrial ${VERSION}, and the runner ${task.version}.`, "Install the same version on both.");
  const { request } = task;
  const { blobs, transfer, hosts } = cache;
  const key = hashOf([task.executorSpec, task.files]);
  const prepared = hosts.get(key) ?? prepareHost(task, cache, sandbox);
  hosts.set(key, prepared);
  prepared.catch(() => hosts.delete(key));
  const host = await prepared;

  if (request.type === "describe") {
    // A profile has the addresses of its model, and those may have a password.
    const profiles = mapStrings({ agent: host.agent.profile, judge: host.judge?.profile }, host.masker.values);
    return { ...profiles, sandbox: sandbox.mode, machine: host.machine() };
  }
  if (request.type === "judge") {
    const judge = host.judge ?? refuse("The task names no judge.", "Name one with --judge.");
    const answer = await judge.ask(
      // A task must not be able to name folders of the worker's machine.
      { ...request.question, folder: undefined },
      AbortSignal.any([signal, AbortSignal.timeout(request.timeoutSeconds * 1000)]),
    );
    return mapStrings(answer, host.masker.text);
  }
  const usesContainer = request.type === "image" || request.job.spec.container !== undefined;
  if (usesContainer && !sandbox.takesContainers)
    refuse("The run needs a container, and this worker starts none.", "Start the worker with --sandbox container.");
  if (!usesContainer && sandbox.takesContainers && sandbox.mode === "dir")
    refuse("This worker can confine a trial only in a container.", "Run with --sandbox container.");
  if (request.type === "image") {
    const { spec, mayBuild } = request;
    await transfer.fetch({ trees: mayBuild && spec.context ? [spec.context] : [], blobs: [] });
    return { digest: await digestOf(spec, { ...sandbox, blobs, signal }, mayBuild) };
  }
  const versions = [host.agent.profile.version, host.judge?.profile.version ?? ""];
  if (versions.join() !== request.versions.join()) {
    refuse(
      `Its agent and judge are ${versions.join(" ")}, and another worker's ${request.versions.join(" ")}.`,
      "Give every worker the same versions.",
    );
  }
  // A runner's module reads a folder that the job names, which would open the sandbox to any.
  if (request.job.spec.staging?.runner && sandbox.mode === "os") {
    refuse(
      "A runner case needs the checkout, which a confined worker does not give.",
      "Run such cases without --queue.",
    );
  }
  // A job must not be able to name folders of the worker's machine.
  if (request.job.spec.world.mounts.length > 0 || request.job.evidence?.mounts?.some((mount) => "source" in mount))
    refuse("The job mounts a folder of another machine.", "Run it without --queue.");
  await transfer.fetch(blobsOf(request.job.spec, request.job.evidence));
  const result = await runJob(request.job, host, {
    blobs,
    signal,
    liveTranscript: join(cache.folder, `${randomUUID()}.jsonl`),
  });
  // The server may have been restarted, or have let things expire, since the last job.
  transfer.forget();
  if (!signal.aborted) await transfer.send(blobsOf(undefined, result.evidence));
  return result;
}

async function prepareHost(
  { executorSpec, files }: Task,
  { folder, blobs, transfer }: WorkerCache,
  own: SandboxSettings,
): Promise<JobHost> {
  const plugIns = executorSpec.plugIns.map(
    ({ name, digest }) =>
      own.plugIns?.find((plugIn) => plugIn.digest === digest) ??
      refuse(
        `The run needs the plug-in ${name}, which this worker lacks or has in another version.`,
        "Start the worker with --plugins, in a checkout that has the same.",
      ),
  );
  const withheld = executorSpec.variables.find((name) => !own.variables.includes(name));
  if (withheld)
    refuse(
      `The run needs the variable ${withheld}, which this worker does not hand out.`,
      `Set it there, and start the worker with --env ${withheld}.`,
    );
  await transfer.fetch({ trees: [], blobs: files.map((file) => file.hash) });
  const root = mkdtempSync(join(folder, "commands-"));
  const tree: Tree = new Map(
    files.map(({ path, hash, executable }) => [path, { kind: "file", hash, size: 0, executable }]),
  );
  restoreTree(blobs, tree, { root, workspace: root, home: root, tmp: root });
  const sandbox = { ...own, variables: executorSpec.variables };
  return jobHostFor(await prepareAgents(executorSpec, { root, env: own.env, plugIns, judgeSandbox: own }), sandbox);
}

function refuse(message: string, fix: string): never {
  throw new UserError({ code: "worker", message, fix });
}
