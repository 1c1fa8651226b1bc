import { join, posix } from "node:path";
import type { Agent } from "../agent/agent.js";
import type { Definition } from "../agent/definition.js";
import { markdownWith, withPluginRoot, withSkillFolder } from "../agent/definition.js";
import { splitFrontmatter } from "../core/frontmatter.js";
import { asStrings, tryParseJson } from "../core/json.js";
import type { Tree } from "../core/tree.js";
import type { Evidence, TrialSpec } from "../core/trial.js";
import type { Install, Mount, Mounted, Plugin } from "../core/world.js";
import { definitionKey, INSTALLED } from "../core/world.js";
import { addToPath } from "../sandbox/home.js";
import { attachMounts } from "../sandbox/mounts.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import type { BlobStore } from "../store/blobs.js";
import { decodeText, isDirectory } from "../system/files.js";
import { isWithin } from "../system/paths.js";
import { Layout } from "./layout.js";

/** Where a trial's world went, by path from the workspace. */
export interface Installation extends Pick<Evidence, "installed" | "given" | "mounts"> {
  /** For each install, where its own files are. */
  places: string[][];
}

interface Installer {
  agent: Agent;
  sandbox: Sandbox;
  blobs: BlobStore;
}

/**
 * Puts the world where the agent looks. It comes after set-up, which may clone into the workspace,
 * and git is told to ignore it, so that `git add -A` commits none of it.
 *
 * Plugins, and skills that relative paths lead into or out of, keep the repository's layout in a
 * folder beside the workspace. Such a skill is linked to from the agent's own folder.
 */
export function installWorld(
  spec: TrialSpec,
  definitions: Definition[],
  { agent, sandbox, blobs }: Installer,
): Installation {
  const { world } = spec;
  const layout = new Layout(sandbox);
  const files = blobs.readTree(world.files);
  const hasLayout = files.size > 0 || world.plugins.length > 0 || world.installs.some(({ isLinked }) => isLinked);
  const installed = new Set(hasLayout ? [INSTALLED] : []);
  const plugins = world.plugins.map((plugin) => adaptLanguageServers(plugin, files, { agent, sandbox, blobs }));
  layout.add(INSTALLED, files);

  const given = [...blobs.readTree(world.workspaceFiles)].flatMap(([path, entry]) => {
    const isNew = layout.isFree(path);
    // A copy of the repository has today's files, and this may be an older revision.
    if (isNew || spec.gitInit) layout.add(layout.resolve(path), new Map([[".", entry]]));
    return isNew ? [path] : [];
  });

  const places = new Map<Install, string>();
  for (const [index, install] of world.installs.entries()) {
    const tree = adapted(install, definitions[index], agent, sandbox, blobs);
    const inLayout = posix.join(INSTALLED, install.path);
    const stated = spec.staging?.event ? undefined : agent.place(install);
    const place = stated && posix.join(layout.resolve(posix.dirname(stated)), posix.basename(stated));
    if (install.isLinked || (hasLayout && install.kind !== "skill")) layout.add(inLayout, tree);
    if (install.isLinked) installed.add(inLayout);
    if (place && install.isLinked) layout.link(place, inLayout, true);
    else if (place) layout.add(place, tree);
    if (place) installed.add(place);
    places.set(install, place ?? inLayout);
  }
  for (const [install, place] of places) {
    for (const alias of install.aliases ?? []) if (layout.link(alias, place)) installed.add(alias);
    for (const link of linkWhatItReaches(install, place, layout)) installed.add(link);
  }
  // Codex too names a skill after the manifest above it.
  for (const plugin of plugins) addManifest(plugin, layout, blobs);

  const mounts = [
    ...world.mounts.flatMap((mount) => placesOf(mount, layout)),
    ...layout.splitOffLarge(installed, blobs),
  ];
  const inWorkspace = [...installed, ...given].filter((path) => !path.startsWith("../"));
  const rules = inWorkspace.map((path) => `/${path.replace(/[\\*?[]/g, "\\$&")}\n`).join("");
  if (rules) layout.add("../.home/.config/git/ignore", new Map([[".", blobs.putText(rules)]]));
  layout.write(blobs);
  attachMounts(mounts, sandbox, blobs);
  for (const { dir } of agent.profile.loadsPlugins ? [] : world.plugins) {
    const bin = join(sandbox.workspace, INSTALLED, dir, "bin");
    if (isDirectory(bin)) addToPath(sandbox, bin);
  }
  return {
    installed: [...installed],
    places: [...places].map(([install, place]) => [install.isLinked ? posix.join(INSTALLED, install.path) : place]),
    given: given.length > 0 ? given : undefined,
    mounts: mounts.length > 0 ? mounts : undefined,
  };
}

/** An install's files as this agent needs them. */
function adapted(
  install: Install,
  definition: Definition | undefined,
  agent: Agent,
  sandbox: Sandbox,
  blobs: BlobStore,
): Tree {
  const tree = blobs.readTree(install.tree);
  const key = definitionKey(install.kind);
  const entry = tree.get(key);
  if (entry?.kind !== "file" || !definition) return tree;
  const original = decodeText(blobs.read(entry.hash));
  let text = withAdaptedHooks(original, definition, agent, sandbox);
  if (definition.isMadeReachable) text = text.replace(/^paths:.*\r?\n(?:(?:[ \t]|- ).*\r?\n)*/m, "");
  if (install.kind === "skill" && !agent.profile.loadsPlugins) {
    const folder = join(sandbox.workspace, agent.place(install) ?? "");
    text = sandbox.inside(withSkillFolder(withPluginRoot(text, definition.pluginRoot), folder));
  }
  return text === original ? tree : tree.set(key, { ...entry, ...blobs.putText(text) });
}

/** Hooks are a file of their own, or a key of a frontmatter. */
function withAdaptedHooks(text: string, { kind, frontmatter }: Definition, agent: Agent, sandbox: Sandbox): string {
  const hooks = changedPrograms(kind === "hook" ? tryParseJson(text) : frontmatter.hooks, agent, sandbox);
  if (!hooks) return text;
  if (kind === "hook") return JSON.stringify(hooks);
  return markdownWith({ ...frontmatter, hooks }, splitFrontmatter(text).body);
}

/** They are in a plugin's manifest, which is returned, or in files of their own, which are replaced in `files`. */
function adaptLanguageServers(plugin: Plugin, files: Tree, { agent, sandbox, blobs }: Installer): Plugin {
  const { dir, manifest } = plugin;
  for (const path of new Set(
    asStrings([".lsp.json", manifest.lspServers].flat()).map((name) => posix.join(dir, name)),
  )) {
    const entry = files.get(path);
    if (entry?.kind !== "file") continue;
    const servers = changedPrograms(tryParseJson(decodeText(blobs.read(entry.hash))), agent, sandbox);
    if (servers) files.set(path, { ...entry, ...blobs.putText(JSON.stringify(servers)) });
  }
  const lspServers = changedPrograms(manifest.lspServers, agent, sandbox);
  return lspServers ? { ...plugin, manifest: { ...manifest, lspServers } } : plugin;
}

/** Undefined where the agent takes the settings as they are. */
function changedPrograms(stated: unknown, agent: Agent, sandbox: Sandbox): unknown {
  const settings = stated && agent.adaptPrograms?.(stated, sandbox);
  return settings && JSON.stringify(settings) !== JSON.stringify(stated) ? settings : undefined;
}

/** A shell follows the link to a skill before it goes up, but most tools take `..` off the path as it is written. */
function linkWhatItReaches({ path, reaches = [] }: Install, place: string, layout: Layout): string[] {
  const [agentFolder = ""] = place.split("/");
  return reaches.flatMap((reached) => {
    const steps = posix.relative(`/${path}`, `/${reached}`).split("/");
    const ways = steps.map((_, index) => steps.slice(0, index + 1).join("/")).filter((way) => !way.endsWith(".."));
    const free = ways.find((way) => layout.isFree(posix.join(place, way)));
    const link = posix.join(place, free ?? "");
    if (free === undefined || agentFolder === ".." || !isWithin(agentFolder, link)) return [];
    return layout.link(link, posix.join(INSTALLED, path, free)) ? [link] : [];
  });
}

/** A manifest that names a part which is not installed would not load. */
function addManifest({ dir, manifest }: Plugin, layout: Layout, blobs: BlobStore): void {
  const folder = posix.join(INSTALLED, dir);
  const isThere = (path: unknown): boolean =>
    typeof path !== "string" || !layout.isFree(posix.join(folder, path).replace(/\/$/, ""));
  const lists = ["skills", "commands", "agents"].flatMap((key) => {
    const declared = manifest[key];
    return typeof declared === "string" || Array.isArray(declared) ? [[key, [declared].flat().filter(isThere)]] : [];
  });
  const text = JSON.stringify({ ...manifest, ...Object.fromEntries(lists) }, null, 2);
  layout.add(`${folder}/.claude-plugin/plugin.json`, new Map([[".", blobs.putText(text)]]));
}

/** It is also where it is on this machine, since links and Python environments name that place. */
function placesOf({ source, hidden, path, homePath, isRequested }: Mount, layout: Layout): Mounted[] {
  const places = [
    undefined,
    ...(path === undefined ? [] : [posix.join(INSTALLED, path)]),
    ...(path !== undefined && isRequested && layout.isFree(path) ? [path] : []),
    ...(homePath === undefined ? [] : [`../.home/${homePath}`]),
  ];
  return places.map((at) => ({ at, source, hidden }));
}
