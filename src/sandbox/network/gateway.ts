import { connect, type Socket } from "node:net";
import type { EventOf } from "../../core/event.js";
import { coversHost, hostOfUrl, isLoopback, parseHost } from "../../core/network.js";
import type { Environment } from "../../system/process.js";
import { proxyFor, proxyOf } from "../../system/proxy.js";

/** No more hosts than this are recorded as refused. */
const MAX_RECORDED = 1000;
const LOOPBACK = "localhost,127.0.0.1,::1";

export interface NetworkRule {
  /** Undefined: the network is open. */
  allowed: string[] | undefined;
  /** The agent's model, which is always allowed and never recorded. */
  endpoints: string[];
}

/**
 * The way out of a sandbox that has a network of its own. Some ports of its loopback lead to the
 * same ports of this machine, and under a limit one of them is a proxy that applies it.
 */
export class Gateway {
  readonly rule: NetworkRule;
  /** What sends programs to the proxy. */
  variables: Environment = {};
  readonly #hosts = new Map<number, string>();
  readonly #events = new Map<string, EventOf<"network">>();
  readonly #sockets = new Set<Socket>();
  #onPort: ((port: number) => void) | undefined;
  #closeProxy: (() => Promise<void>) | undefined;

  private constructor(rule: NetworkRule) {
    this.rule = rule;
  }

  /** `env` may name a proxy of the user's own, through which all that is allowed then goes. */
  static async open(rule: NetworkRule, env: Environment): Promise<Gateway> {
    const gateway = new Gateway(rule);
    const ownProxies = [true, false].flatMap((isSecure) => hostOfUrl(proxyOf(env, isSecure)) ?? []);
    for (const text of [...rule.endpoints, ...(rule.allowed ?? ownProxies)]) {
      const { host = "", port } = parseHost(text) ?? {};
      if (port && isLoopback(host)) gateway.expose(port, host);
    }
    if (rule.allowed) await gateway.#startProxy(env);
    return gateway;
  }

  /** Lets the sandbox reach a port of this machine's loopback. */
  expose(port: number, host = "127.0.0.1"): void {
    if (this.#hosts.has(port)) return;
    this.#hosts.set(port, host);
    this.#onPort?.(port);
  }

  /** Calls `listener` for each port that is exposed, now and later. */
  watchPorts(listener: (port: number) => void): void {
    this.#onPort = listener;
    for (const port of this.#hosts.keys()) listener(port);
  }

  /** Undefined if the port is not exposed. */
  connect(port: number): Socket | undefined {
    const host = this.#hosts.get(port);
    if (host === undefined) return undefined;
    if (this.#isListed(`${host}:${port}`)) this.#record(`${host}:${port}`, true);
    const socket = connect({ port, host: host.replace(/[[\]]/g, ""), noDelay: true, allowHalfOpen: true });
    return this.#own(socket).on("error", () => {});
  }

  /** The hosts that were reached or refused since the last call. */
  takeEvents(): EventOf<"network">[] {
    const events = [...this.#events.values()];
    this.#events.clear();
    return events;
  }

  async close(): Promise<void> {
    for (const socket of this.#sockets) socket.destroy();
    await this.#closeProxy?.();
  }

  async #startProxy(env: Environment): Promise<void> {
    const { Server, RequestError } = await import("proxy-chain");
    // The proxy knows a refusal by its name, which a bundler may change.
    const refusalOf = (address: string): Error =>
      Object.assign(new RequestError(`${address} is not among the allowed hosts.`, 403), { name: "RequestError" });
    const proxy = new Server({
      port: 0,
      host: "127.0.0.1",
      prepareRequestFunction: ({ hostname, port, isHttp }) => {
        const address = `${hostname}:${port || 80}`;
        const isListed = this.#isListed(address);
        const isModel = this.rule.endpoints.some((endpoint) => coversHost(endpoint, address));
        if (isListed || !isModel) this.#record(address, isListed);
        if (!isListed && !isModel) throw refusalOf(address);
        return { upstreamProxyUrl: proxyFor(address, !isHttp, env) };
      },
    });
    // The user's proxy may leave its end of a tunnel open, which would keep this process alive.
    proxy.on("tunnelConnectResponded", ({ socket }: { socket: Socket }) => this.#own(socket));
    await proxy.listen();
    this.#closeProxy = () => proxy.close(true);
    this.expose(proxy.port);
    const url = `http://127.0.0.1:${proxy.port}`;
    const own = { HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: LOOPBACK };
    const lowered = Object.entries(own).map(([name, value]) => [name.toLowerCase(), value]);
    this.variables = { ...own, ...Object.fromEntries(lowered), NODE_USE_ENV_PROXY: "1" };
  }

  /** Has it closed with the gateway. */
  #own(socket: Socket): Socket {
    this.#sockets.add(socket);
    return socket.on("close", () => this.#sockets.delete(socket));
  }

  #isListed(address: string): boolean {
    return this.rule.allowed?.some((pattern) => coversHost(pattern, address)) ?? false;
  }

  #record(host: string, allowed: boolean): void {
    const known = this.#events.get(host);
    if (known) known.count++;
    else if (allowed || this.#events.size < MAX_RECORDED)
      this.#events.set(host, { type: "network", host, allowed, count: 1 });
  }
}
