// The logins of AWS and Google Cloud, which their SDKs look for in variables and in files under the user's home.
import { homedir } from "node:os";
import { join } from "node:path";
import { asStrings } from "../../core/json.js";
import { secretsWithin } from "../../core/secret-parts.js";
import { entriesOf, isDirectory, isFile, readTextIfPresent } from "../../system/files.js";
import type { Environment } from "../../system/process.js";
import { pickVariables } from "../../system/programs.js";
import type { LoginFile } from "./files.js";

export interface CloudLogin {
  /** They name the files where they are, since a trial's HOME is another. */
  env: Record<string, string>;
  /** The variables among them that are secret. */
  secrets: string[];
  /** What the agent must be able to read. */
  files: string[];
  /** Those that are looked for only in HOME, by path from it. */
  links: Record<string, string>;
  /** Where its models and its login service are, as URLs. A network limit lets them through. */
  endpoints: string[];
}

export type Cloud = "aws" | "google" | "azure";

const VARIABLES = {
  aws: /^AWS_/,
  google: /^(GOOGLE_((CLOUD|VERTEX)_\w+|APPLICATION_CREDENTIALS)|(GCLOUD|GCP)_PROJECT|CLOUD_ML_REGION|VERTEX_\w+)$/,
  azure: /^AZURE_(TENANT_ID|CLIENT_\w+|FEDERATED_TOKEN_FILE|AUTHORITY_HOST)$/,
};
const REGION = {
  aws: /(^|_)AWS_(DEFAULT_)?REGION$/,
  google: /^(CLOUD_ML_REGION|(GOOGLE_CLOUD|GOOGLE_VERTEX|VERTEX)_LOCATION|VERTEX_REGION_\w+)$/,
};
/** Where `aws sso login` and `aws login` keep theirs. */
const AWS_SESSIONS = [".aws/sso/cache", ".aws/login/cache"];
const SECRET = /(KEY|KEY_ID|SECRET|PASSWORD|TOKEN|TOKEN_BEDROCK)$/;
const PATH = /_(FILE|CREDENTIALS|BUNDLE|PATH)$/;

/** `region` is one that the agent's own settings name. */
export function cloudLogin(cloud: Cloud, env: Environment, region?: string): CloudLogin {
  const usual = Object.entries(usualFiles(cloud, env)).filter(([, file]) => isFile(file));
  const names = Object.keys(env).filter((name) => VARIABLES[cloud].test(name));
  const variables = { ...Object.fromEntries(usual), ...pickVariables(env, names) };
  const sessions = (cloud === "aws" ? AWS_SESSIONS : []).filter((path) => isDirectory(join(homedir(), path)));
  const links = Object.fromEntries(sessions.map((path) => [path, join(homedir(), path)]));
  const files = Object.entries(variables).flatMap(([name, value]) => (PATH.test(name) && isFile(value) ? value : []));
  return {
    env: variables,
    secrets: Object.keys(variables).filter((name) => SECRET.test(name)),
    files: [...files, ...Object.values(links)],
    links,
    endpoints: [
      ...hostsOf(cloud, { ...env, ...variables }, region).map((host) => `https://${host}`),
      ...Object.entries(variables).flatMap(([name, url]) => (/^AWS_ENDPOINT_URL|_HOST$/.test(name) ? url : [])),
    ],
  };
}

/** What is left of it beside a key that outranks it: no file and no other secret, which the agent could then be made to show. */
export function withOnlyKeys(login: CloudLogin, keys: string[]): CloudLogin {
  const isKept = (name: string): boolean =>
    keys.includes(name) || !(SECRET.test(name) || PATH.test(name) || name === "AWS_PROFILE");
  return { ...login, env: pickVariables(login.env, Object.keys(login.env).filter(isKept)), files: [], links: {} };
}

function hostsOf(cloud: Cloud, env: Environment, stated: string | undefined): string[] {
  if (cloud === "azure") {
    const resource = env.ANTHROPIC_FOUNDRY_RESOURCE;
    return ["login.microsoftonline.com", ...(resource ? [`${resource}.services.ai.azure.com`] : [])];
  }
  const named = Object.entries(env).flatMap(([name, value]) => (REGION[cloud].test(name) && value) || []);
  if (cloud === "google") {
    const regional = asStrings([stated, ...named, "us-east5"]).map((region) =>
      /^(us|eu)$/.test(region) ? `aiplatform.${region}.rep` : `${region}-aiplatform`,
    );
    return ["oauth2", "sts", "iamcredentials", "aiplatform", "claude", ...regional].map(
      (name) => `${name}.googleapis.com`,
    );
  }
  // A profile may take its region, or its login, from another.
  const config = env.AWS_CONFIG_FILE ? readTextIfPresent(env.AWS_CONFIG_FILE) : undefined;
  const ofProfiles = config?.match(/(?<=^\s*(sso_)?region\s*=\s*)[\w-]+/gm) ?? [];
  return [...new Set(asStrings([stated, ...named, ...ofProfiles, "us-east-1"]))].flatMap((region) => [
    ...["bedrock-runtime", "bedrock", "sts", "portal.sso", "oidc"].map((name) => `${name}.${region}.amazonaws.com`),
    ...["bedrock-mantle", "aws-external-anthropic"].map((name) => `${name}.${region}.api.aws`),
    `${region}.signin.aws.amazon.com`,
  ]);
}

export function cloudLoginFiles({ files }: CloudLogin): LoginFile[] {
  return files
    .flatMap((path) => (isDirectory(path) ? entriesOf(path).map(({ name }) => join(path, name)) : path))
    .map((path) => {
      const text = (): string => readTextIfPresent(path) ?? "";
      const isIni = /^\[[\w -]+\]\s*$/m.test(text());
      return isIni ? { path, secrets: () => secretsWithin(text()) } : { path };
    });
}

function usualFiles(cloud: Cloud, env: Environment): Record<string, string> {
  if (cloud === "aws") {
    const folder = join(homedir(), ".aws");
    return { AWS_SHARED_CREDENTIALS_FILE: join(folder, "credentials"), AWS_CONFIG_FILE: join(folder, "config") };
  }
  const settings = process.platform === "win32" ? (env.APPDATA ?? "") : join(homedir(), ".config");
  const gcloud = env.CLOUDSDK_CONFIG || join(settings, "gcloud");
  return cloud === "google"
    ? { GOOGLE_APPLICATION_CREDENTIALS: join(gcloud, "application_default_credentials.json") }
    : {};
}
