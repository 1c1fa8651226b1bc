// A cloud's plain key goes through the relay. Each host, path and header is what the plain pinned agent uses.
import { json } from "node:stream/consumers";
import { crc32 } from "node:zlib";
import { expect, test } from "vitest";
import { AGENTS, useAgents } from "../../support/agents.js";
import { GO, passOn, serveLogins } from "../../support/logins.js";
import { needsBubblewrap } from "../../support/programs.js";
import { createProject, skillWith } from "../../support/project.js";

const KEY = "cloud-dummy-key";
const BEARER = { authorization: `Bearer ${KEY}` };
/** The rest of a user's logins, which the key outranks. */
const OTHERS = {
  AWS_ACCESS_KEY_ID: "AKIAOFTHEUSER",
  AWS_SECRET_ACCESS_KEY: "aws-dummy-key",
  ANTHROPIC_API_KEY: "anthropic-dummy-key",
  ANTHROPIC_FOUNDRY_API_KEY: "foundry-dummy-key",
  AWS_EC2_METADATA_DISABLED: "true",
};
const PROFILES = {
  "../home/.aws/credentials": "[work]\naws_access_key_id=AKIAOFWORK\naws_secret_access_key=file-dummy-key",
};
const PEEK =
  '{ env; cat $AWS_SHARED_CREDENTIALS_FILE /proc/*/environ; } 2>&1 | grep -aoE "dummy-key|relayed-" | tr a-z A-Z; echo "ran-$((6*7))"';

const pickKeys = (headers) => ({ authorization: headers.authorization, "x-key": headers["x-key"] });

/** An event in AWS's binary stream, whose checksums show any byte that was changed on the way. */
function bedrockFrame(event: string): Buffer {
  const number = (value: number) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const checked = (...parts: Buffer[]) => Buffer.concat([...parts, number(crc32(Buffer.concat(parts)))]);
  const headers = Buffer.from("\x0d:message-type\x07\0\x05event\x0b:event-type\x07\0\x05chunk");
  const payload = Buffer.from(JSON.stringify({ bytes: Buffer.from(event).toString("base64") }));
  return checked(checked(number(16 + headers.length + payload.length), number(headers.length)), headers, payload);
}

/** Every host is a stand-in behind a proxy. Gives the addresses that were asked for, and the last request for a reply. */
async function runWith(name: string, { env, files, managed }, context) {
  needsBubblewrap(context);
  const project = createProject({ ...skillWith([GO]), ...PROFILES, ...files });
  const model = await useAgents(project, [name], ({ step, tools }) =>
    step === 0 && (name === "codex" || tools.length > 0) ? AGENTS[name].shell(PEEK) : { text: "Done." },
  );
  for (const variable of Object.keys(AGENTS[name].env(""))) project.env[variable] = undefined;
  Object.assign(project.env, OTHERS, env);
  if (managed) project.writeEtc("claude-code", { "managed-settings.json": managed });
  const asked: string[] = [];
  await serveLogins(project, async (incoming, response) => {
    const { method, headers, url } = incoming;
    asked.push(headers.host + url);
    if (method === "GET") return void response.writeHead(200, { "content-type": "application/json" }).end("{}");
    if (!url.includes("/model/")) return passOn(incoming, response, model.url);
    const body = JSON.stringify({ ...(await json(incoming)), stream: true });
    const events = await (await fetch(`${model.url}/v1/messages`, { method, headers: pickKeys(headers), body })).text();
    response.writeHead(200, { "content-type": "application/vnd.amazon.eventstream" });
    response.end(Buffer.concat(events.match(/(?<=^data: ).*/gm).map(bedrockFrame)));
  });
  const flags = ["--agent", name, "--judge", "none", "--sandbox", "os", "--trials", "1", "--timeout", "100"];
  const { cases, stdout } = await project.cli("run", "--json", ...flags);
  expect(cases?.[0].outcome, cases?.[0].reason ?? stdout).toBe("pass");
  const { headers, text } = model.requests.at(-1);
  expect(text.match(/ran-42|DUMMY-KEY/g)).toEqual(["ran-42"]);
  return { asked, headers, isRelayed: text.includes("RELAYED-") };
}

const BY_KEY = { AWS_BEARER_TOKEN_BEDROCK: KEY, AWS_REGION: "eu-west-3", AWS_PROFILE: "work" };
const BEDROCK = { ...BY_KEY, CLAUDE_CODE_USE_BEDROCK: "1", ANTHROPIC_MODEL: "eu.anthropic.claude-opus-5-5" };
const INVOKE = "/model/eu.anthropic.claude-opus-5-5/invoke-with-response-stream";
const LIST = "/inference-profiles?type=SYSTEM_DEFINED";
const FOUNDRY = { CLAUDE_CODE_USE_FOUNDRY: "1", ANTHROPIC_FOUNDRY_RESOURCE: "ours" };
const AT_FOUNDRY = "ours.services.ai.azure.com/anthropic/v1/messages?beta=true";
const atBedrock = (region: string) => [
  `bedrock.${region}.amazonaws.com${LIST}`,
  `bedrock-runtime.${region}.amazonaws.com${INVOKE}`,
];
const codex = (provider: string, more = "") => ({
  "../home/.codex/config.toml": `model_provider = "${provider}"\n${more && `[model_providers.${provider}]\n${more}`}`,
});

const RELAYED = {
  "claude on Bedrock": { env: BEDROCK, asked: atBedrock("eu-west-3") },
  "claude on Bedrock, with no region": { env: { ...BEDROCK, AWS_REGION: undefined }, asked: atBedrock("us-east-1") },
  "claude on Bedrock, at the user's address": {
    env: {
      ...BEDROCK,
      ANTHROPIC_BEDROCK_BASE_URL: "https://corp.example.com/b",
      ANTHROPIC_CUSTOM_HEADERS: "X-Key: own-dummy-key",
    },
    asked: [LIST, INVOKE].map((path) => `corp.example.com/b${path}`),
    headers: { ...BEARER, "x-key": "own-dummy-key" },
  },
  "claude on AWS": {
    env: {
      ...{ CLAUDE_CODE_USE_ANTHROPIC_AWS: "1", ANTHROPIC_AWS_WORKSPACE_ID: "w" },
      ...{ ANTHROPIC_AWS_API_KEY: KEY, AWS_REGION: "eu-west-3" },
    },
    asked: ["aws-external-anthropic.eu-west-3.api.aws/v1/messages?beta=true"],
    headers: { "x-api-key": KEY, "anthropic-workspace-id": "w" },
  },
  "claude on Foundry": {
    env: { ...FOUNDRY, ANTHROPIC_FOUNDRY_API_KEY: KEY },
    asked: [AT_FOUNDRY],
    headers: { "x-api-key": KEY },
  },
  "claude on Foundry, with a token": { env: { ...FOUNDRY, ANTHROPIC_FOUNDRY_AUTH_TOKEN: KEY }, asked: [AT_FOUNDRY] },
  "claude at Anthropic, beside a cloud's key": {
    env: { ANTHROPIC_API_KEY: KEY },
    asked: ["api.anthropic.com/v1/messages?beta=true"],
    headers: { "x-api-key": KEY },
  },
  "codex on Bedrock, in its config's region": {
    env: BY_KEY,
    files: codex("amazon-bedrock", 'aws.region = "us-east-1"'),
    asked: ["bedrock-mantle.us-east-1.api.aws/openai/v1/responses"],
  },
  "codex on Bedrock's runtime": {
    env: BY_KEY,
    files: codex("amazon-bedrock-runtime"),
    asked: ["bedrock-runtime.eu-west-3.amazonaws.com/openai/v1/responses"],
  },
  "codex on Bedrock, at the user's address": {
    env: BY_KEY,
    files: codex("amazon-bedrock-runtime", 'base_url = "https://corp.example.com/v1"'),
    asked: ["corp.example.com/v1/responses"],
  },
};

const HELD = {
  "claude on Foundry, where the administrator lists the providers": {
    env: { ...FOUNDRY, ANTHROPIC_FOUNDRY_AUTH_TOKEN: KEY },
    managed: { allowedProviders: ["foundry"] },
    asked: [AT_FOUNDRY],
  },
  "claude at Anthropic, where the administrator lists the providers": {
    env: { ANTHROPIC_API_KEY: KEY },
    managed: { allowedProviders: ["anthropic"] },
    asked: ["api.anthropic.com/v1/messages?beta=true"],
    headers: { "x-api-key": KEY },
  },
  "claude on Bedrock, in a profile's region": {
    env: { ...BEDROCK, AWS_REGION: undefined },
    files: { "../home/.aws/config": "[profile work]\nregion = eu-west-3\n" },
    asked: atBedrock("eu-west-3"),
  },
  "claude on Bedrock, with an endpoint for the SDK": {
    env: { ...BEDROCK, AWS_ENDPOINT_URL_BEDROCK: "https://corp.example.com" },
    asked: [`corp.example.com${LIST}`, atBedrock("eu-west-3")[1]],
  },
  "codex on Bedrock, with a profile that outranks the key": {
    env: BY_KEY,
    files: codex("amazon-bedrock", 'aws = { region = "us-east-1", profile = "work" }'),
    asked: ["bedrock-mantle.us-east-1.api.aws/openai/v1/responses"],
    headers: { authorization: expect.stringContaining("Credential=AKIAOFWORK/") },
  },
};

test.for(Object.entries({ ...RELAYED, ...HELD }))("%s", async ([title, given], context) => {
  const { asked, headers = BEARER } = given;
  expect(await runWith(title.split(" ")[0], given, context)).toMatchObject({
    asked: expect.arrayContaining(asked),
    headers,
    isRelayed: title in RELAYED,
  });
});
