// Where Gemini CLI keeps a login that is in no variable, and whether a trial can be given the same one.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../core/errors.js";
import type { Environment } from "../../system/process.js";
import { findLogin, type Login } from "../headless/login.js";
import type { LoginFile } from "../login/files.js";
import { geminiFolder } from "./settings.js";

export const KEY_FIX = "Set GEMINI_API_KEY and choose that way of signing in";
/** With it, a Google login is kept as a saved key is: in the system's keychain, or in an encrypted file where there is none. */
export const ENCRYPTS = "GEMINI_FORCE_ENCRYPTED_FILE_STORAGE";
/** With it, Gemini CLI takes the encrypted file for its keychain. */
export const SKIPS_KEYCHAIN = "GEMINI_FORCE_FILE_STORAGE";
const [PLAIN_FILE, ENCRYPTED_FILE] = ["oauth_creds.json", "gemini-credentials.json"];
const SECRET_SERVICE = "dbus-1/services/org.freedesktop.secrets.service";

type Kind = "google" | "key";

export function loginFiles(env: Environment): LoginFile[] {
  return [PLAIN_FILE, ENCRYPTED_FILE].map((name) => ({ path: join(geminiFolder(env), name) }));
}

/** Only the files that it would read for that kind of login. */
export function storedLogin(kind: Kind, folder: string, env: Environment): Login {
  const names = [...(kind === "google" ? [PLAIN_FILE] : []), ...(isEncrypted(kind, env) ? [ENCRYPTED_FILE] : [])];
  const files = Object.fromEntries(names.map((name) => [`.gemini/${name}`, join(folder, name)]));
  // Google's refresh tokens do not rotate, so each trial may keep the token that it is given to itself.
  return { ...findLogin("Gemini CLI", {}, [], files), isReadOnly: true };
}

/** Throws a `UserError` where Gemini CLI may take its login from another place, so that a trial would bill another account. */
export function refuseOtherPlace(kind: Kind, { isFound }: Login, env: Environment): void {
  if (kind === "google" && env.GOOGLE_GENAI_USE_GCA && env.GOOGLE_CLOUD_ACCESS_TOKEN)
    refuseGoogleLoginIn("GOOGLE_CLOUD_ACCESS_TOKEN");
  if (isFound && isEncrypted(kind, env) && mayHaveKeychain(env))
    throw new UserError({
      code: "no-login",
      message:
        "Gemini CLI has a login in a file, but would prefer one in the system's keychain, which a trial cannot be given.",
      fix: `${KEY_FIX}. Or, if the file has the login that you want, set ${SKIPS_KEYCHAIN}=true.`,
    });
  if (isFound || kind === "key") return;
  if (isEncrypted(kind, env)) refuseGoogleLoginIn(`the system's keychain, as ${ENCRYPTS} says`);
  if (env.GOOGLE_APPLICATION_CREDENTIALS) refuseGoogleLoginIn("GOOGLE_APPLICATION_CREDENTIALS");
}

function isEncrypted(kind: Kind, env: Environment): boolean {
  return kind === "key" || env[ENCRYPTS] === "true";
}

/** On Linux, that is a service on the session's bus, which a desktop runs or the bus can start. Gemini CLI uses none under WSL. */
function mayHaveKeychain(env: Environment): boolean {
  if (env[SKIPS_KEYCHAIN] === "true") return false;
  if (process.platform !== "linux") return true;
  if (env.WSL_DISTRO_NAME || env.WSLENV || env.WSL_INTEROP) return false;
  const { DBUS_SESSION_BUS_ADDRESS: bus, DISPLAY: display, XDG_RUNTIME_DIR: runtime } = env;
  if (!bus && !display && !(runtime && existsSync(join(runtime, "bus")))) return false;
  const dataFolders = (env.XDG_DATA_DIRS || "/usr/local/share:/usr/share").split(":");
  return Boolean(env.XDG_CURRENT_DESKTOP) || dataFolders.some((folder) => existsSync(join(folder, SECRET_SERVICE)));
}

function refuseGoogleLoginIn(place: string): never {
  throw new UserError({
    code: "no-login",
    message: `Gemini CLI is set to sign in with Google, and takes that login from ${place}. A trial cannot be given it.`,
    fix: `${KEY_FIX}, or run "gemini" without that variable and sign in, which stores the login in a file.`,
  });
}
