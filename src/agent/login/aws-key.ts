// A Bedrock API key, which outranks the rest of an AWS login.
import { readTextIfPresent } from "../../system/files.js";
import type { Environment } from "../../system/process.js";

export const BEDROCK_KEY = "AWS_BEARER_TOKEN_BEDROCK";

/** As a variable after `AWS_`, or as a key of the config. */
const HOST_SETTING = /^\s*(AWS_)?(endpoint_url|use_fips_endpoint|use_dualstack_endpoint|ca_bundle)/im;

export function regionVariable(env: Environment): string | undefined {
  return env.AWS_REGION || env.AWS_DEFAULT_REGION || undefined;
}

/** Whether the region alone says how AWS is reached. `env` names its files. */
export function hasUsualAwsHosts(env: Environment): boolean {
  const config = env.AWS_CONFIG_FILE && readTextIfPresent(env.AWS_CONFIG_FILE);
  const names = Object.keys(env).filter((name) => name.startsWith("AWS_") && env[name]);
  return !HOST_SETTING.test([config, ...names].join("\n"));
}
