// Builds dist: a module for each file of src. Only what runs apart from the package is bundled.
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { build } from "esbuild";
import blankTypes from "ts-blank-space";
import { noticesOf } from "./notices.mjs";

const shared = {
  bundle: true,
  platform: "node",
  format: "esm",
  target: "node20.19",
  mainFields: ["module", "main"],
  external: ["bullmq", "ioredis", "mdast-util-from-markdown", "@clack/prompts", "ajv", "ajv/*", "ajv-formats", "tsx/*"],
  banner: {
    js: 'import { createRequire as createBundleRequire } from "node:module"; const require = createBundleRequire(import.meta.url);',
  },
  // Names are kept, for stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  metafile: true,
  logLevel: "warning",
};

/** The viewer shares sentences with the terminal, and uses nothing of Node's that their files import. */
const withoutNode = {
  name: "without-node",
  setup: (bundler) => bundler.onResolve({ filter: /^node:/ }, () => ({ external: true, sideEffects: false })),
};

/** The AI SDK uses all of zod. Sharing our copy would undo its tree-shaking, and slow every command's start. */
const wholeZodOnDemand = {
  name: "whole-zod-on-demand",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^zod(\/|$)/ }, ({ importer }) =>
      importer.includes("node_modules") ? { external: true } : undefined,
    ),
};

rmSync("dist", { recursive: true, force: true });
// Types become spaces, so a stack trace has the source's own file, line and column, and no map must be loaded.
for (const path of readdirSync("src", { recursive: true }).filter((name) => name.endsWith(".ts"))) {
  const code = blankTypes(readFileSync(join("src", path), "utf8"), () => {
    throw new Error(`src/${path} has TypeScript that is more than types, such as an enum`);
  });
  const file = join("dist", path.replace(/ts$/, "js"));
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, `${code}//# sourceURL=skilltrial/src/${path.replaceAll("\\", "/")}\n`);
}
const results = await Promise.all([
  // What `eject` copies into a repository, where it runs with nothing installed.
  build({
    ...shared,
    entryPoints: ["src/cli.ts", "src/index.ts", "src/plugin.ts", "src/evidence/documents/worker.ts"],
    outdir: "dist/ejected",
    splitting: true,
    plugins: [wholeZodOnDemand],
  }),
  build({ ...shared, entryPoints: ["src/sandbox/reaper.ts"], outfile: "dist/reaper.mjs" }),
  // Each is one file with no imports, since they are the only parts of us that a sandbox can see.
  build({
    ...shared,
    entryPoints: {
      toolbox: "src/agent/builtin/toolbox.ts",
      "override-hook": "src/agent/override-hook.ts",
      "guard-hook": "src/agent/guard-hook.ts",
      "link-finder": "src/agent/login/link-finder.ts",
      "cursor-bridge": "src/agent/cursor/bridge.ts",
      "opencode-bridge": "src/agent/opencode/v2/bridge.ts",
      forwarder: "src/sandbox/network/forwarder.ts",
      supervisor: "src/sandbox/container/supervisor.ts",
      "runner-host": "src/trial/code-case/host.ts",
    },
    outdir: "dist",
    outExtension: { ".js": ".mjs" },
  }),
  // The HTML report's script and stylesheet, which are put into each report.
  build({
    entryPoints: { viewer: "viewer/main.tsx" },
    outdir: "dist",
    bundle: true,
    minify: true,
    metafile: true,
    target: ["es2022"],
    logLevel: "warning",
    plugins: [withoutNode],
  }),
  // What stamped tests call. jest cannot load an ES module.
  build({
    ...shared,
    entryPoints: ["src/integrations/bindings.ts"],
    outfile: "dist/bindings.cjs",
    format: "cjs",
    banner: {},
  }),
]);
chmodSync("dist/cli.js", 0o755);
writeFileSync("dist/THIRD-PARTY-NOTICES.txt", `${noticesOf(results.map(({ metafile }) => metafile))}\n`);
