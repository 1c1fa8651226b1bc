import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { Transform } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { urlToHttpOptions } from "node:url";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import type { Dispatcher } from "undici";
import { messageOf } from "../core/errors.js";
import { memo } from "../core/memo.js";
import type { Environment } from "../system/process.js";
import { Echoes } from "./echoes.js";

/** A key that may change during a run. */
export interface KeySource {
  read(): Promise<string>;
  /** Called when the provider has refused it. */
  forget?(): void;
}

export interface KeyForm {
  /** How its placeholder must start, where the agent goes by the look of a key. */
  prefix?: string;
  /** The one parameter of an address that may take it. Anywhere else in an address, the provider could be made to echo it. */
  parameter?: string;
  /** The header whose value it is, where that says more than its name about whether it is secret. */
  header?: string;
}

/** Where a request goes, by its path. Undefined for a path that is not to be passed on. */
export type HostFinder = (path: string) => Promise<URL | undefined>;

/** These are about one connection. Without the last three, an answer comes whole and plain, and can be read for the key. */
const NOT_FORWARDED =
  /^(host|connection|keep-alive|transfer-encoding|content-length|expect|upgrade|proxy-.*|accept-encoding|te|range)$/;
/** For a provider that compresses an answer unasked. */
const DECODERS = new Map<unknown, () => Transform>([
  ["gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);

/**
 * A server on loopback that forwards to one provider. An agent is given placeholders for its keys, and
 * the relay puts the real ones in their place, so no key is ever inside a sandbox.
 */
export class Relay {
  /** The provider's address, with the relay in place of its host. */
  readonly url: string;
  readonly #provider: URL;
  readonly #env: Environment;
  readonly #keys = new Map<string, KeyForm & { name: string; source: KeySource }>();
  readonly #echoes = new Echoes();
  readonly #hostFor: HostFinder;
  /** By origin. */
  readonly #dispatchers = new Map<string, Promise<Dispatcher>>();

  private constructor(port: number, provider: URL, env: Environment, hostFor: HostFinder) {
    this.url = `http://127.0.0.1:${port}${provider.pathname.replace(/\/$/, "")}${provider.search}`;
    this.#provider = provider;
    this.#env = env;
    this.#hostFor = hostFor;
  }

  /** It lasts as long as this process, and does not keep it alive. `hostFor` is for a provider with several hosts. */
  static async open(provider: URL, env: Environment, hostFor?: HostFinder): Promise<Relay> {
    const server = createServer({ keepAliveTimeout: 600_000 }).unref();
    await once(server.listen(0, "127.0.0.1"), "listening");
    const { port } = server.address() as AddressInfo;
    const relay = new Relay(port, provider, env, hostFor ?? (async () => new URL(provider.origin)));
    server.on("connection", (socket) => socket.unref());
    // On this answer, an agent that tries a WebSocket first goes on with HTTP.
    server.on("upgrade", (_request, socket) =>
      socket.on("error", () => {}).end("HTTP/1.1 426 Upgrade Required\r\n\r\n"),
    );
    server.on("request", (request, response) => {
      relay.#forward(request, response).catch((error: unknown) => {
        if (response.headersSent) return void response.destroy();
        const hint = /certificate/i.test(messageOf(error)) ? ". Name your company's in NODE_EXTRA_CA_CERTS" : "";
        refuse(response, 502, `${provider.host} gave no answer: ${messageOf(error)}${hint}`);
      });
    });
    return relay;
  }

  /** What to give an agent in place of a key. `name` is shown where a provider's answer quotes the key. */
  placeholderFor(name: string, key: string | KeySource, form: KeyForm = {}): string {
    const placeholder = `${form.prefix ?? ""}relayed-${randomBytes(16).toString("hex")}`;
    this.#keys.set(placeholder, { ...form, name, source: typeof key === "string" ? { read: async () => key } : key });
    return placeholder;
  }

  async #forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const closed = new AbortController();
    response.on("close", () => closed.abort());
    const headers = forwarded(request.headers);
    let path = request.url ?? "/";
    const said = [path, ...Object.values(headers)].join("\n");
    const used = [...this.#keys].filter(([placeholder]) => said.includes(placeholder));
    if (used.length === 0) return refuse(response, 401, "the request has no key of this run");
    const host = await this.#hostFor(path);
    if (!host) return refuse(response, 404, `skilltrial does not send your key to ${path}`);
    for (const [placeholder, { name, header, source, parameter }] of used) {
      const key = await source.read().catch((error: unknown) => refuse(response, 401, messageOf(error)));
      if (key === undefined) return;
      this.#echoes.add(key, { name, header, placeholder });
      for (const mark of parameter ? ["?", "&"] : [])
        path = path.replace(`${mark}${parameter}=${placeholder}`, () => `${mark}${parameter}=${key}`);
      for (const [each, value] of Object.entries(headers)) headers[each] = value.replaceAll(placeholder, () => key);
    }
    const { auth } = urlToHttpOptions(this.#provider);
    if (auth && headers.authorization === undefined) {
      headers.authorization = `Basic ${Buffer.from(auth).toString("base64")}`;
      this.#echoes.add(headers.authorization, { name: "LOGIN", placeholder: "relayed" });
    }

    const dispatcher = memo(this.#dispatchers, host.origin, async () =>
      (await import("./http.js")).dispatcherFor(host, this.#env),
    );
    const body = await buffer(request);
    const answer = await (await dispatcher).request({
      origin: host.origin,
      path: host.pathname.replace(/\/$/, "") + path,
      method: request.method as Dispatcher.HttpMethod,
      headers,
      body: body.length > 0 ? body : undefined,
      signal: closed.signal,
    });
    if (answer.statusCode === 401) for (const [, { source }] of used) source.forget?.();
    await this.#passBack(answer, response);
  }

  async #passBack({ statusCode, headers, body }: Dispatcher.ResponseData, response: ServerResponse): Promise<void> {
    const answered = forwarded(headers);
    for (const [name, value] of Object.entries(answered)) answered[name] = this.#echoes.outOfHeader(name, value);
    const decoder = DECODERS.get(answered["content-encoding"])?.();
    if (decoder) delete answered["content-encoding"];
    response.writeHead(statusCode, answered).flushHeaders();
    const masked = (chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> =>
      this.#echoes.outOfBody(chunks, statusCode >= 400);
    await (decoder ? pipeline(body, decoder, masked, response) : pipeline(body, masked, response));
  }
}

function forwarded(headers: IncomingHttpHeaders): Record<string, string> {
  const kept = Object.entries(headers).filter(([name]) => !NOT_FORWARDED.test(name));
  return Object.fromEntries(kept.map(([name, value]) => [name, String(value)]));
}

/** In a form that the clients of every provider can read. */
function refuse(response: ServerResponse, code: number, message: string): undefined {
  response.writeHead(code, { "content-type": "application/json" });
  response.end(JSON.stringify({ type: "error", error: { type: "api_error", code, message } }));
}
