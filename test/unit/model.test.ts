// Our own requests to a provider: those of `builtin`, and those that the relay forwards.
import { createServer, type RequestListener } from "node:http";
import { connect } from "node:net";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { apiModel } from "../../src/model/api.js";
import { replacing } from "../../src/model/echoes.js";
import { Relay } from "../../src/model/relay.js";

async function serve(listener?: RequestListener) {
  const server = createServer(listener);
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  return { server, port: server.address().port, url: `http://127.0.0.1:${server.address().port}` };
}

/** A provider that gives one answer to everything. */
async function provider(answer: object, status = 200) {
  const requests: { headers: object; body: string }[] = [];
  const served = await serve(async (request, response) => {
    requests.push({ headers: request.headers, body: (await request.toArray()).join("") });
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(answer));
  });
  return { ...served, requests };
}

const call = {
  id: "1",
  function: { name: "Bash", arguments: "{}" },
  extra_content: { google: { thought_signature: "SIGNED" } },
};
const REPLIES = {
  openai: { choices: [{ message: { reasoning_content: "THOUGHT", tool_calls: [call] }, finish_reason: "tool_calls" }] },
  anthropic: {
    type: "message",
    content: [
      { type: "thinking", thinking: "THOUGHT", signature: "SIGNED" },
      { type: "tool_use", id: "1", name: "Bash", input: {} },
    ],
    stop_reason: "tool_use",
    usage: { input_tokens: 1, output_tokens: 1 },
  },
};
const REQUEST = {
  system: "",
  messages: [{ role: "user", text: "Go" }],
  tools: [{ name: "Bash", description: "", input: { type: "object" } }],
  signal: new AbortController().signal,
};

test.for(["openai", "anthropic"] as const)("thinking and its signature go back with a call to %s", async (api) => {
  const { url, requests } = await provider(REPLIES[api]);
  const model = apiModel({ api, url, model: "m", keyVariable: "KEY" }, {});
  const reply = await model(REQUEST);
  const results = [{ call: reply.calls[0], output: "", isError: false }];
  await model({
    ...REQUEST,
    messages: [...REQUEST.messages, { role: "assistant", ...reply }, { role: "tool", results }],
  });
  expect(requests[1].body).toMatch(/THOUGHT.*SIGNED/);
});

test("builtin reaches its provider through the proxy, with the proxy's login", async () => {
  const { port, requests } = await provider(REPLIES.openai);
  const proxy = await serve();
  const tunnels: string[] = [];
  proxy.server.on("connect", ({ url, headers }, socket) => {
    tunnels.push(`${url} ${headers["proxy-authorization"]}`);
    socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(connect(port, "127.0.0.1").on("error", () => {})).pipe(socket);
  });
  const endpoint = { api: "openai", url: "http://model.invalid/v1", model: "m", keyVariable: "KEY" } as const;
  await apiModel(endpoint, { HTTP_PROXY: proxy.url.replace("//", "//a:b@") })(REQUEST);
  expect(tunnels).toEqual([`model.invalid:80 Basic ${btoa("a:b")}`]);
  expect(requests).toHaveLength(1);
});

test("the relay forwards only a request with a placeholder, and takes the key out of an error", async () => {
  const { url, requests } = await provider({ message: "real-key-1 is refused" }, 401);
  const relay = await Relay.open(new URL(`${url}/v1`), {});
  const send = (key: string) => fetch(`${relay.url}/messages`, { method: "POST", body: "hi", headers: { key } });
  expect((await send("guess")).status).toBe(401);
  expect(requests).toEqual([]);
  const answer = await send(`Bearer ${relay.placeholderFor("MY_KEY", "real-key-1")}`);
  expect(requests).toMatchObject([{ headers: { key: "Bearer real-key-1" }, body: "hi" }]);
  expect(await answer.json()).toEqual({ message: "‹MY_KEY› is refused" });
});

test("a provider that echoes a request's address or headers does not hand the key back", async () => {
  const paths: string[] = [];
  const { url } = await serve((request, response) => {
    paths.push(request.url);
    response.writeHead(307, { location: request.url, "x-request-id": request.headers["x-request-id"] }).end();
  });
  const relay = await Relay.open(new URL(url), {});
  const inHeader = relay.placeholderFor("MY_KEY", "real-key-1");
  const inQuery = relay.placeholderFor("QUERY_KEY", "real-key-2", { parameter: "key" });
  const { headers } = await fetch(`${relay.url}/${inHeader}/${inQuery}?next=${inQuery}&key=${inQuery}`, {
    headers: { "x-request-id": inHeader },
    redirect: "manual",
  });
  const unswapped = `/${inHeader}/${inQuery}?next=${inQuery}`;
  expect(paths).toEqual([`${unswapped}&key=real-key-2`]);
  expect([headers.get("location"), headers.get("x-request-id")]).toEqual([`${unswapped}&key=${inQuery}`, inHeader]);
});

test("nor does one that echoes them in a successful answer, however it writes them", async () => {
  const sent: string[] = [];
  const { url } = await serve(({ url: path, headers }, response) => {
    sent.push(headers.key, headers.key.split(" ")[1], headers.authorization);
    const text = JSON.stringify(sent).replaceAll("/", "\\/");
    response.writeHead(200, { "content-type": headers.key, ...(path === "/gzip" && { "content-encoding": "gzip" }) });
    response.end(path === "/gzip" ? gzipSync(text) : text);
  });
  const relay = await Relay.open(new URL(url.replace("//", "//me:hunter22@")), {});
  const masks: string[] = [];
  for (const [path, name] of [
    ["plain", "FIRST"],
    ["gzip", "SECOND"],
  ]) {
    const key = relay.placeholderFor(name, `Bearer real/key-${path}`);
    const answer = await fetch(`${relay.url}/${path}`, { headers: { key } });
    masks.push(`‹${name}›`, `‹${name}›`, "‹LOGIN›");
    expect([answer.headers.get("content-type"), await answer.json()]).toEqual([key, masks]);
  }
});

test.for([
  ["X-Team", "engineering", true],
  ["x-portkey-provider", "google-vertex-ai", true],
  ["api-key", "correct-horse-battery", false],
  ["Accept", "application/json", true],
  ["X-Model", "claude-haiku-4-5-20251001", true],
  ["API_KEY", "lm-studio", true],
  ["API_KEY", "correct-horse-battery", false],
  ["X-Team", "9f8e7d6c5b4a", false],
] as const)("with %s: %s, a successful answer keeps that text: %s", async ([name, value, isKept]) => {
  const { url } = await serve((request, response) => response.writeHead(Number(request.url.slice(1))).end(value));
  const relay = await Relay.open(new URL(url), {});
  const headers = { key: relay.placeholderFor(name, value) };
  const textAt = async (status: number) => (await fetch(`${relay.url}/${status}`, { headers })).text();
  expect([await textAt(200), await textAt(400)]).toEqual([isKept ? value : `‹${name}›`, `‹${name}›`]);
});

test("the relay passes on each event before the next is sent, and holds back only what may start a key", async () => {
  const answers = [];
  const { url } = await serve((_request, response) => answers.push(response) && response.flushHeaders());
  const relay = await Relay.open(new URL(url), {});
  const { body } = await fetch(relay.url, { headers: { key: relay.placeholderFor("MY_KEY", "real-key-1") } });
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (const [sent, passed] of [
    ["data: one\n\n", "data: one\n\n"],
    ["data: real-k", "data: "],
    ["ey-1\n\n", "‹MY_KEY›\n\n"],
  ]) {
    answers[0].write(sent);
    expect((await reader.read()).value).toBe(passed);
  }
});

test("keys are replaced, and no other byte changes, wherever the chunks end", async () => {
  const keys = ["aab-aab-é", "aab-aab-é2", "b-a€"];
  const replacements = new Map(keys.map((key, index) => [key, `‹${index}›`]));
  const latin1 = (text: string) => Buffer.from(text).toString("latin1");
  const byBytes = new Map([...replacements].map(([key, mask]) => [latin1(key), latin1(mask)]));
  const anyKey = new RegExp([...byBytes.keys()].sort((a, b) => b.length - a.length).join("|"), "g");
  const key = fc.constantFrom(...keys).map((text) => Buffer.from(text));
  const stump = fc.tuple(key, fc.nat(10)).map(([bytes, length]) => bytes.subarray(0, length));
  const parts = fc.array(fc.oneof(key, stump, fc.uint8Array({ maxLength: 5 })));
  const isRight = async (given: Uint8Array[], sizes: number[]) => {
    const whole = Buffer.concat(given);
    async function* chunks() {
      let at = 0;
      for (const size of [...sizes, whole.length]) {
        yield whole.subarray(at, at + size);
        at += size;
      }
    }
    const expected = whole.toString("latin1").replace(anyKey, (found) => byBytes.get(found));
    expect((await buffer(replacing(chunks(), replacements))).toString("latin1")).toBe(expected);
  };
  await fc.assert(fc.asyncProperty(parts, fc.array(fc.nat(9), { maxLength: 40 }), isRight), { seed: 1, numRuns: 1000 });
});
