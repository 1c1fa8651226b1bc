import { spawn } from "node:child_process";
import { stripVTControlCharacters } from "node:util";
import { onTestFinished } from "vitest";
import { CLI, systemProgram } from "./programs.js";
import type { Project } from "./project.js";

/** Starts a program in a real terminal. Needs `script`. */
export function startInTerminal(project: Project, words: string[]) {
  const command = words.map((word) => `'${word}'`).join(" ");
  const child = spawn(
    systemProgram("script"),
    ["-qec", `${systemProgram("stty")} cols 160 rows 50; ${command}`, "/dev/null"],
    {
      cwd: project.root,
      env: { ...project.env, TERM: "xterm-256color", SHELL: systemProgram("sh") },
    },
  );
  onTestFinished(() => void child.kill());
  return child;
}

/** Runs the CLI in one, typing each reply once its cue has appeared. */
export function runInTerminal(project: Project, args: string[], dialogue: [cue: string, keys: string][] = []) {
  const child = startInTerminal(project, [process.execPath, CLI, ...args]);
  const pending = [...dialogue];
  let [raw, seen] = ["", 0];
  child.stdout.setEncoding("utf8").on("data", (text) => {
    raw += text;
    if (pending.length === 0 || !stripVTControlCharacters(raw.slice(seen)).includes(pending[0][0])) return;
    seen = raw.length;
    child.stdin.write(pending.shift()[1]);
  });
  return new Promise<{ code: number | null; screen: string; raw: string }>((resolve) =>
    child.on("close", (code) => resolve({ code, raw, screen: stripVTControlCharacters(raw) })),
  );
}
