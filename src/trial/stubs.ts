import { join, resolve } from "node:path";
import type { EventOf } from "../core/event.js";
import { MiB } from "../core/limits.js";
import { compilePattern } from "../core/pattern.js";
import { shellWord } from "../core/shell.js";
import type { StubReply } from "../core/staging.js";
import { GUARD_FOLDER } from "../sandbox/confinement.js";
import { addToPath, furnishHome, readInside } from "../sandbox/home.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { toPosix } from "../system/paths.js";
import { shellArgv } from "../system/programs.js";

const FOLDER = `${GUARD_FOLDER}/stubs`;
const LOG = ".stub-calls";

const MAX_LOG = 16 * MiB;

/** Puts fake commands first on the PATH of every program that starts from now on. */
export function installStubs(stubs: Record<string, StubReply[]>, sandbox: Sandbox): void {
  const folder = join(sandbox.home, FOLDER);
  const scripts = Object.entries(stubs).map(([name, replies]) => [
    `${FOLDER}/${name}`,
    scriptOf(name, replies, sandbox),
  ]);
  // cmd and PowerShell find only a file with an ending that they know.
  const [bash] = shellArgv("", sandbox.variables);
  const launchers = Object.keys(process.platform === "win32" ? stubs : {}).map((name) => [
    `${FOLDER}/${name}.cmd`,
    `@"${bash}" "${toPosix(join(folder, name))}" %*\r\n`,
  ]);
  furnishHome(sandbox, Object.fromEntries([...scripts, ...launchers]));
  addToPath(sandbox, folder);
}

/** The calls that the stubs logged, in order. */
export async function* stubCalls(sandbox: Sandbox): AsyncGenerator<EventOf<"stub_call">> {
  let log = "";
  for await (const chunk of readInside(sandbox, join(sandbox.home, LOG))) if (log.length < MAX_LOG) log += chunk;
  const fields = log.split("\0");
  for (let at = 0; at + 3 < fields.length; at += 3) {
    const [command = "", code, args = ""] = fields.slice(at, at + 3);
    yield { type: "stub_call", command, args, exit_code: Number(code) };
  }
}

/** The first reply that fits is given. A call that none fits fails, and never reaches the real command. */
function scriptOf(name: string, replies: StubReply[], sandbox: Sandbox): string {
  const log = join(sandbox.home, LOG);
  const print = (text: string): string =>
    text ? `printf %s ${shellWord(text.endsWith("\n") ? text : `${text}\n`)}` : ":";
  const branches = replies.map(({ args, stdout, stderr, exitCode, when, isOnce }, index) => {
    const pattern = args.split("*").map(shellWord).join("*");
    const tests = [
      `case "$*" in ${pattern} | ${pattern}" "*) ;; *) false ;; esac`,
      ...(when ? testsOf(when, sandbox.workspace) : []),
      ...(isOnce ? [`(set -C; : > ${shellWord(`${log}-${name}-${index}`)}) 2>/dev/null`] : []),
    ];
    return `elif ${tests.join(" && ")}; then code=${exitCode}; ${print(stdout)}; ${print(stderr)} >&2`;
  });
  return [
    "#!/bin/sh",
    // A reader that stops early must not keep the call out of the log.
    "trap '' PIPE",
    "if false; then :",
    ...branches,
    `else code=1; printf '%s\\n' "${name}: no scripted output for: $*" >&2`,
    "fi",
    `printf '%s\\000' ${name} "$code" "$*" >> ${shellWord(log)}`,
    'exit "$code"\n',
  ].join("\n");
}

function testsOf({ words, patterns, env, folder }: NonNullable<StubReply["when"]>, workspace: string): string[] {
  const count = (words ?? patterns)?.length;
  const regexes = patterns
    ?.map((pattern) => compilePattern(pattern))
    .map(({ source, flags }) => `/^(?:${source})$/${flags}`);
  const matching = `process.exit([${regexes?.join()}].every((regex, at) => regex.test(process.argv[at + 1])) ? 0 : 1)`;
  const variables = Object.entries(env).filter(([variable]) => /^\w+$/.test(variable));
  return [
    ...(count === undefined ? [] : [`[ $# -eq ${count} ]`]),
    ...(words ?? []).map((word, index) => `[ "\${${index + 1}}" = ${shellWord(word)} ]`),
    ...(regexes ? [`${shellWord(process.execPath)} -e ${shellWord(matching)} -- "$@"`] : []),
    ...variables.map(([variable, value]) => `[ "$${variable}" = ${shellWord(value)} ]`),
    ...(folder === undefined ? [] : [`[ . -ef ${shellWord(resolve(workspace, folder))} ]`]),
  ];
}
