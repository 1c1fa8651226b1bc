// Limits on the network. A limit is the list of the hosts that are allowed, so `none` is an empty one.

export type Network = "open" | string[];

export interface Address {
  host: string;
  /** Absent: any port. */
  port?: number;
}

const PATTERN = /^((?:\*\.)?[\p{L}\d_-]+(?:\.[\p{L}\d_-]+)*\.?|\[[\da-f:.]+\])(?::(\d{1,5}))?$/iu;

export const NETWORK_FORMS = 'open, none, or a list of hosts such as "pypi.org", "*.github.com" or "127.0.0.1:5432"';

/** Undefined if it is not a host, with or without a port. */
export function parseHost(text: string): Address | undefined {
  const [, name, digits] = PATTERN.exec(text) ?? [];
  const port = digits === undefined ? undefined : Number(digits);
  if (!name || port === 0 || !URL.canParse(`http://${text.replace(/^\*\./, "")}`)) return undefined;
  const host = name.startsWith("*.") ? `*.${canonical(name.slice(2))}` : canonical(name);
  return { host, port };
}

function canonical(name: string): string {
  return new URL(`http://${name}`).hostname.replace(/\.$/, "");
}

/** The `host:port` of a URL. */
export function hostOfUrl(text: string | undefined): string | undefined {
  if (!text || !/^(https?|wss?):\/\//i.test(text) || !URL.canParse(text)) return undefined;
  const { hostname, port, protocol } = new URL(text);
  return `${hostname}:${port || (protocol.endsWith("s:") && protocol !== "ws:" ? 443 : 80)}`;
}

/** The URLs in an agent's settings. */
export function urlsIn(settings: unknown): string[] {
  return JSON.stringify(settings).match(/(?<=")https?:\/\/[^"]+/g) ?? [];
}

export function isLoopback(host: string): boolean {
  return ["localhost", "127.0.0.1", "[::1]"].includes(host);
}

/** `*.example.com` covers the names below `example.com`, and not that name itself. */
export function coversHost(pattern: string, address: string): boolean {
  const wanted = parseHost(pattern);
  const given = parseHost(address);
  if (!wanted || !given || (wanted.port !== undefined && wanted.port !== given.port)) return false;
  if (wanted.host.startsWith("*.")) return given.host.endsWith(wanted.host.slice(1));
  return wanted.host === given.host || (isLoopback(wanted.host) && isLoopback(given.host));
}

/** Reads what a suite, the config or a flag says. */
export function parseNetwork(entries: string[]): { network: Network } | { problem: string } {
  const words = entries.flatMap((entry) => entry.split(",")).map((word) => word.trim());
  if (words.length === 1 && words[0] === "open") return { network: "open" };
  if (words.length === 1 && words[0] === "none") return { network: [] };
  for (const word of words) {
    const address = parseHost(word);
    // A single word is more likely a misspelt "none" than a machine's name.
    if (!address || !/[.:]|^localhost$/.test(word)) return { problem: `${JSON.stringify(word)} is not a host` };
    if (isLoopback(address.host) && !address.port) return { problem: `${word} needs its port, as in ${word}:8080` };
  }
  return { network: [...new Set(words)].sort() };
}

export function describeNetwork(network: Network): string {
  if (network === "open") return "open";
  return network.length === 0 ? "the model only" : `the model and ${network.join(", ")}`;
}

/** An address less its user name and password, which may itself have an `@` in it. */
export function withoutCredentials(url: string): string {
  return url.replace(/\/\/[^/]*@/g, "//");
}
