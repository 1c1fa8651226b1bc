import { UserError } from "../core/errors.js";
import { oneLine } from "../core/text.js";
import type { Environment } from "../system/process.js";
import { findProgram } from "../system/programs.js";
import type { AgentSetting, Product } from "./agent.js";
import { inspect } from "./inspect.js";

export interface Program {
  path: string;
  version: string;
  /** A warning, if the version is not one that was tested. */
  notes: string[];
}

/** Finds an agent on PATH and asks for its version. Throws a `UserError` if it is missing or broken. */
export async function locate(
  command: string,
  product: Product,
  setting: AgentSetting,
  variables: Environment = {},
): Promise<Program> {
  const refuse = (message: string): never => {
    throw new UserError({
      code: "no-agent",
      message,
      fix: `Install it with "${product.install}", or choose another --agent.`,
    });
  };
  const path =
    findProgram(command, setting.env) ?? refuse(`${product.title} is not installed: there is no ${command} on PATH.`);
  const { stdout, stderr, code } = await inspect(setting, [path, "--version"], variables);
  if (code !== 0) refuse(`${path} does not start: ${oneLine(stderr)}`);
  const version = /\d+\.\d+(\S*\w)?/.exec(stdout)?.[0] ?? oneLine(stdout);
  return { path, version, notes: versionNotes(product, version) };
}

/** A warning for a version outside the tested range, which is every patch release of the minor version that the tests pin. */
export function versionNotes({ title, tested }: Product, version: string): string[] {
  const minor = tested.replace(/\d+$/, "");
  if (version.startsWith(minor)) return [];
  return [`${title} ${version} is outside the tested range (${minor}x), so its flags or events may differ.`];
}
