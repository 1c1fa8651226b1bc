// The pinned Gemini CLI with a key, and a Google login that is not in its usual file.
import { execFile } from "node:child_process";
import { renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { AGENTS, KEY, useAgents } from "../../support/agents.js";
import { GO, STORED_KEY, withStoredLogin } from "../../support/logins.js";
import { needsBubblewrap } from "../../support/programs.js";
import { createProject, outcomes, skillWith } from "../../support/project.js";

const SETTINGS = "../home/.gemini/settings.json";
const BY_GOOGLE = { security: { auth: { selectedType: "oauth-personal" } }, model: { name: "gemini-2.5-pro" } };
const ENCRYPTED = { GEMINI_FORCE_ENCRYPTED_FILE_STORAGE: "true" };

test.for([
  ["good", 9e12, STORED_KEY],
  ["expired", 1, "new-access"],
] as const)(
  "an encrypted login whose token is %s is billed, and is closed to commands",
  async ([, expiry, token], context) => {
    needsBubblewrap(context);
    const { project, model, replies, run } = await withStoredLogin("gemini");
    const login = { access_token: STORED_KEY, refresh_token: "r", expiry_date: expiry, token_type: "Bearer" };
    project.write({ [SETTINGS]: BY_GOOGLE, "../home/.gemini/oauth_creds.json": login });
    Object.assign(project.env, ENCRYPTED, { GEMINI_API_KEY: KEY });
    // Gemini CLI moves the login into its encrypted file. Without the stand-in's certificate, it leaves the token expired.
    const isolated = { GEMINI_FORCE_FILE_STORAGE: "true", GEMINI_CLI_TRUST_WORKSPACE: "true", NO_BROWSER: "true" };
    const refusing = expiry === 1 && { NODE_EXTRA_CA_CERTS: undefined, SSL_CERT_FILE: undefined };
    const env = { ...project.env, ...isolated, ...refusing };
    const plain = promisify(execFile)(join(project.bin, "gemini"), ["-p", "Go."], { cwd: project.root, env });
    plain.child.stdin.end();
    await plain.catch(() => {});
    expect(project.exists("../home/.gemini/oauth_creds.json")).toBe(false);
    const encrypted = "../home/.gemini/gemini-credentials.json";
    const before = project.read(encrypted);

    const peek = `cat ~/.gemini/gemini-credentials.json ${join(project.root, encrypted)}; echo ran-$((6*7))`;
    replies.push(AGENTS.gemini.shell(peek));
    const { cases } = await run("--sandbox", "os");
    expect(outcomes(cases), cases[0].reason).toEqual(["pass"]);
    const { headers, text } = model.requests.at(-1);
    expect([headers.authorization, text.includes("ran-42"), text.includes(before)]).toEqual([
      `Bearer ${token}`,
      true,
      false,
    ]);
    expect(project.read(encrypted)).toBe(before);
  },
);

test.for([
  ["keychain", BY_GOOGLE, ENCRYPTED],
  ["keychain", {}, { ...ENCRYPTED, GOOGLE_GENAI_USE_GCA: "true" }],
  ["GOOGLE_APPLICATION_CREDENTIALS", BY_GOOGLE, { GOOGLE_APPLICATION_CREDENTIALS: "credentials.json" }],
  ["GOOGLE_CLOUD_ACCESS_TOKEN", {}, { GOOGLE_GENAI_USE_GCA: "true", GOOGLE_CLOUD_ACCESS_TOKEN: "dummy-token" }],
] as const)("a Google login in %s stops the run, and the key is not billed (%#)", async ([place, settings, env]) => {
  const project = createProject({ ...skillWith([GO]), [SETTINGS]: settings });
  const model = await useAgents(project, ["gemini"], () => ({ text: "Done." }));
  Object.assign(project.env, env);
  const { code, stderr } = await project.cli("run", "--agent", "gemini", "--judge", "none", "--trials", "1");
  expect([code, model.requests.length, stderr]).toEqual([4, 0, expect.stringContaining(place)]);
});

const BY_KEY = { ...BY_GOOGLE, security: { auth: { selectedType: "gemini-api-key" } } };
const SERVER = { DBUS_SESSION_BUS_ADDRESS: "unix:path=/nowhere", XDG_DATA_DIRS: "/nowhere" };
const DESKTOP = { ...SERVER, XDG_CURRENT_DESKTOP: "KDE" };

test.for([
  ["keychain", "oauth_creds.json", BY_GOOGLE, { ...ENCRYPTED, ...DESKTOP }],
  ["keychain", "gemini-credentials.json", BY_GOOGLE, { ...ENCRYPTED, ...DESKTOP }],
  ["keychain", "gemini-credentials.json", BY_KEY, DESKTOP],
  [
    "GOOGLE_CLOUD_ACCESS_TOKEN",
    "oauth_creds.json",
    BY_GOOGLE,
    { GOOGLE_GENAI_USE_GCA: "true", GOOGLE_CLOUD_ACCESS_TOKEN: "dummy-token" },
  ],
] as const)("a login in %s stops the run, and %s is not billed (%#)", async ([place, file, settings, env]) => {
  const { project, model, file: plainFile, run } = await withStoredLogin("gemini");
  renameSync(plainFile, join(dirname(plainFile), file));
  project.write({ [SETTINGS]: settings });
  Object.assign(project.env, env);
  const { code, stderr } = await run();
  expect([code, model.requests.length, stderr]).toEqual([4, 0, expect.stringContaining(place)]);
});

test.for([
  ["it is not encrypted", DESKTOP, ""],
  ["the keychain is switched off", { ...DESKTOP, ...ENCRYPTED }, "GEMINI_FORCE_FILE_STORAGE=true"],
  ["the session has a bus and no keychain", { ...SERVER, ...ENCRYPTED }, ""],
] as const)("a Google login in a file is billed where %s", async ([, env, dotenv], context) => {
  needsBubblewrap(context);
  const { project, model, run } = await withStoredLogin("gemini");
  project.write({ "../home/.gemini/.env": dotenv });
  Object.assign(project.env, env);
  const { cases, stderr } = await run();
  expect(outcomes(cases), cases?.[0].reason ?? stderr).toEqual(["pass"]);
  expect(model.requests.at(-1).headers.authorization).toBe(`Bearer ${STORED_KEY}`);
});
