// The commands in Claude Code's settings that print a login. They need the user's home, so they run outside the sandbox.
import { UserError } from "../../core/errors.js";
import { asObject, asString, asStrings, tryParseJson } from "../../core/json.js";
import type { KeySource } from "../../model/relay.js";
import type { Environment } from "../../system/process.js";
import { systemShellArgv } from "../../system/programs.js";
import type { LoginFile } from "../login/files.js";
import { keyFromCommand } from "../login/key-command.js";
import type { ClaudeSettings } from "./settings.js";

/** Claude Code sends a helper's key in both headers. */
export const HELPER_VARIABLES = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"];
export const HELPER_FIX = "Run your apiKeyHelper by hand, and check the key that it prints";

const EXPORTER = "Your awsCredentialExport";
const AWS_FIELDS = {
  AWS_ACCESS_KEY_ID: "AccessKeyId",
  AWS_SECRET_ACCESS_KEY: "SecretAccessKey",
  AWS_SESSION_TOKEN: "SessionToken",
};

/** A printed login that the agent gets as variables, where no relay can hold it. */
export interface PrintedVariables {
  names: string[];
  /** Runs the command, unless it ran in the last few minutes. Throws a `UserError`. */
  variables(): Promise<Environment>;
  /** What it has printed so far, for masking. */
  file: LoginFile;
}

export function keyHelper({ env, values }: ClaudeSettings, root: string): KeySource | undefined {
  const line = asString(values.apiKeyHelper);
  if (!line) return undefined;
  const lifeMs = Number(env.CLAUDE_CODE_API_KEY_HELPER_TTL_MS);
  return keyFromCommand({ title: "Your apiKeyHelper", argv: systemShellArgv(line), cwd: root, lifeMs }, env);
}

export function helperVariables(helper: KeySource): PrintedVariables {
  return printedBy(helper, HELPER_VARIABLES, (key) => Object.fromEntries(HELPER_VARIABLES.map((name) => [name, key])));
}

export function exportedCredentials(line: string, root: string, env: Environment): PrintedVariables {
  const source = keyFromCommand({ title: EXPORTER, argv: systemShellArgv(line), cwd: root, printsJson: true }, env);
  return printedBy(source, Object.keys(AWS_FIELDS), (text) => {
    const output = asObject(tryParseJson(text));
    const credentials = asObject(output.Credentials ?? output);
    if (!credentials.AccessKeyId || !credentials.SecretAccessKey) {
      const message = `${EXPORTER} printed no JSON with an AccessKeyId and a SecretAccessKey`;
      throw new UserError({ code: "no-login", message, fix: "Run that command by hand, and mend it." });
    }
    const values = Object.entries(AWS_FIELDS).map(([name, field]) => [name, asString(credentials[field])]);
    // The SDK would prefer a profile to these.
    return { ...Object.fromEntries(values), AWS_PROFILE: undefined };
  });
}

function printedBy(source: KeySource, names: string[], parse: (text: string) => Environment): PrintedVariables {
  const printed = new Set<string>();
  return {
    names,
    file: { secrets: () => [...printed] },
    async variables() {
      const variables = parse(await source.read());
      for (const value of asStrings(Object.values(variables))) printed.add(value);
      return variables;
    },
  };
}
