// A model server on loopback that answers from a script. It speaks Anthropic's Messages API,
// OpenAI's chat completions and Responses, and Gemini's API. It keeps every request, so that tests
// can prove what a model saw.
import { createServer } from "node:http";

export interface ModelRequest {
  api: "anthropic" | "openai" | "responses" | "gemini";
  path: string;
  headers: Record<string, unknown>;
  body: Record<string, any>;
  /** Every string in the request, joined: what the model could read. */
  text: string;
  /** Names of the tools on offer. */
  tools: string[];
  /** How many replies the model has already given in this conversation. */
  step: number;
}

export interface Reply {
  text?: string;
  /** In the Responses API a tool may have a namespace, and a text as its input makes the call free-form. */
  calls?: { name: string; input: unknown; namespace?: string }[];
  /** In the Responses API, the query of a web search that the provider made itself. */
  search?: string;
  /** Answer with an HTTP error instead. */
  status?: number;
  errorType?: string;
  headers?: Record<string, string>;
  /** End the reply early, as the token limit or a content filter would. */
  cut?: "limit" | "filter";
  /** The size of the prompt to report, in chat completions. */
  inputTokens?: number;
  /** Accept the request and never answer. */
  stall?: boolean;
}

export type Script = (request: ModelRequest) => Reply | Promise<Reply>;

export async function startScriptedModel(script: Script) {
  const requests: ModelRequest[] = [];
  const server = createServer(async (incoming, response) => {
    const chunks = await incoming.toArray();
    const api = apiOf(incoming.url);
    if (incoming.method !== "POST" || !api) return void response.writeHead(404).end();
    const request = describe(api, incoming, JSON.parse(Buffer.concat(chunks).toString()));
    const id = requests.push(request);
    const reply = await script(request);
    if (reply.stall) return;
    if (reply.status) return sendError(response, reply);
    const send = { anthropic: sendAnthropic, openai: sendOpenAi, responses: sendResponses, gemini: sendGemini }[api];
    send(response, { stream: request.path.includes("alt=sse"), ...request.body }, reply, id);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    url: `http://127.0.0.1:${(server.address() as { port: number }).port}`,
    requests,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

function apiOf(url = "") {
  const path = url.split("?")[0];
  if (path.endsWith("/messages")) return "anthropic";
  if (path.endsWith("/responses")) return "responses";
  if (/:(streamG|g)enerateContent$/.test(path)) return "gemini";
  return path.endsWith("/chat/completions") ? "openai" : undefined;
}

function describe(api, { headers, url }, body): ModelRequest {
  const history = body.messages ?? body.contents ?? body.input;
  const tools = [...(body.tools ?? []), ...history.flatMap((item) => item.tools ?? [])];
  const isReply = (item) => /^(assistant|model)$/.test(item?.role) || /_call$/.test(item?.type);
  return {
    api,
    path: url,
    headers,
    body,
    text: stringsIn(body).join("\n"),
    tools: tools
      .flatMap((tool) => tool.functionDeclarations ?? tool.tools ?? tool)
      .map((tool) => tool.name ?? tool.function?.name ?? tool.type),
    step: history.filter((item, index) => isReply(item) && !(api === "responses" && isReply(history[index - 1])))
      .length,
  };
}

function stringsIn(value) {
  if (typeof value === "string") return [value];
  return value && typeof value === "object" ? Object.values(value).flatMap(stringsIn) : [];
}

function sendJson(response, status, body, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(JSON.stringify(body));
}

function sendError(response, reply) {
  const error = { type: reply.errorType ?? "api_error", message: reply.text ?? "scripted fault", code: reply.status };
  sendJson(response, reply.status, { type: "error", error }, reply.headers);
}

function sendAnthropic(response, body, reply, id) {
  const content = [
    ...(reply.text ? [{ type: "text", text: reply.text }] : []),
    ...(reply.calls ?? []).map((call, i) => ({ type: "tool_use", id: `toolu_${id}_${i}`, ...call })),
  ];
  const stop_reason =
    { limit: "max_tokens", filter: "refusal" }[reply.cut] ?? (reply.calls?.length ? "tool_use" : "end_turn");
  const usage = { input_tokens: 100, output_tokens: 20 };
  const message = { id: `msg_${id}`, type: "message", role: "assistant", model: body.model, usage };
  if (!body.stream) return sendJson(response, 200, { ...message, content, stop_reason });

  response.writeHead(200, { "content-type": "text/event-stream" });
  const send = (type, data) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  send("message_start", { message: { ...message, content: [], stop_reason: null } });
  content.forEach((block, index) => {
    const isText = block.type === "text";
    const content_block = isText ? { ...block, text: "" } : { ...block, input: {} };
    const delta = isText
      ? { type: "text_delta", text: block.text }
      : { type: "input_json_delta", partial_json: JSON.stringify(block.input) };
    send("content_block_start", { index, content_block });
    send("content_block_delta", { index, delta });
    send("content_block_stop", { index });
  });
  send("message_delta", { delta: { stop_reason }, usage: { output_tokens: 20 } });
  send("message_stop", {});
  response.end();
}

function sendOpenAi(response, body, reply, id) {
  const tool_calls = reply.calls?.map((call, index) => ({
    index,
    id: `call_${id}_${index}`,
    type: "function",
    function: { name: call.name, arguments: JSON.stringify(call.input) },
  }));
  const message = { role: "assistant", content: reply.text ?? null, tool_calls };
  const finish_reason =
    { limit: "length", filter: "content_filter" }[reply.cut] ?? (tool_calls?.length ? "tool_calls" : "stop");
  const prompt_tokens = reply.inputTokens ?? 100;
  const usage = { prompt_tokens, completion_tokens: 20, total_tokens: prompt_tokens + 20 };
  const head = { id: `chat_${id}`, created: 0, model: body.model };
  if (!body.stream) {
    return sendJson(response, 200, { ...head, choices: [{ index: 0, message, finish_reason }], usage });
  }
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const chunk of [
    { choices: [{ index: 0, delta: message }] },
    { choices: [{ index: 0, delta: {}, finish_reason }], usage },
  ]) {
    response.write(`data: ${JSON.stringify({ ...head, object: "chat.completion.chunk", ...chunk })}\n\n`);
  }
  response.end("data: [DONE]\n\n");
}

function sendResponses(response, _body, reply, id) {
  const items = [
    ...(reply.search
      ? [
          {
            type: "web_search_call",
            id: `ws_${id}`,
            status: "completed",
            action: { type: "search", query: reply.search },
          },
        ]
      : []),
    ...(reply.text
      ? [{ type: "message", role: "assistant", content: [{ type: "output_text", text: reply.text }] }]
      : []),
    ...(reply.calls ?? []).map(({ input, ...call }, index) => ({
      ...call,
      call_id: `call_${id}_${index}`,
      ...(typeof input === "string"
        ? { type: "custom_tool_call", input }
        : { type: "function_call", arguments: JSON.stringify(input) }),
    })),
  ];
  const usage = {
    input_tokens: 100,
    input_tokens_details: { cached_tokens: 10 },
    output_tokens: 20,
    total_tokens: 120,
  };
  response.writeHead(200, { "content-type": "text/event-stream" });
  const send = (type, data) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  send("response.created", { response: { id: `resp_${id}` } });
  for (const item of items) send("response.output_item.done", { item });
  const reason = { limit: "max_output_tokens", filter: "content_filter" }[reply.cut];
  const early = reason && { status: "incomplete", incomplete_details: { reason } };
  send(early ? "response.incomplete" : "response.completed", {
    response: { id: `resp_${id}`, output: items, usage, ...early },
  });
  response.end();
}

function sendGemini(response, body, reply) {
  const parts = [
    ...(reply.text ? [{ text: reply.text }] : []),
    ...(reply.calls ?? []).map(({ name, input }) => ({ functionCall: { name, args: input } })),
  ];
  const finishReason = { limit: "MAX_TOKENS", filter: "SAFETY" }[reply.cut] ?? "STOP";
  const answer = {
    candidates: [{ content: { role: "model", parts }, finishReason }],
    usageMetadata: {
      promptTokenCount: 100,
      cachedContentTokenCount: 10,
      candidatesTokenCount: 20,
      totalTokenCount: 120,
    },
  };
  if (!body.stream) return sendJson(response, 200, answer);
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(`data: ${JSON.stringify(answer)}\n\n`);
}
