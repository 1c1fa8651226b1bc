import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import {
  APICallError,
  type AssistantModelMessage,
  generateText,
  jsonSchema,
  type LanguageModel,
  type ModelMessage,
  RetryError,
  tool,
} from "ai";
import { messageOf } from "../core/errors.js";
import { asObject } from "../core/json.js";
import { oneLine } from "../core/text.js";
import type { Environment } from "../system/process.js";
import { type Endpoint, HEADERS } from "./endpoint.js";
import { cutShort, faultOf, faultOfStatus } from "./faults.js";
import { fetchFor } from "./http.js";
import { type Message, type Model, ModelFault } from "./model.js";

// The SDK would print its warnings into the middle of our reports.
globalThis.AI_SDK_LOG_WARNINGS = false;

/** A model behind an HTTP API. This module is slow to load, so import it only when it is needed. */
export function apiModel(endpoint: Endpoint, env: Environment): Model {
  const model = languageModel(endpoint, env);
  // Anthropic's API needs a limit, and the SDK gives 4,096 to a name that it does not know, such as a gateway's.
  let maxOutputTokens = endpoint.api === "anthropic" && !endpoint.model.includes("claude-") ? 32_000 : undefined;
  return async function ask(request) {
    const { system, messages, tools, signal, effort } = request;
    const isRaised = maxOutputTokens !== undefined;
    try {
      const reply = await generateText({
        model,
        system,
        messages: messages.map(toSdkMessage),
        tools: Object.fromEntries(
          tools.map(({ name, description, input }) => [name, tool({ description, inputSchema: jsonSchema(input) })]),
        ),
        // Anthropic caches a prompt only when asked to.
        providerOptions: {
          anthropic: { effort, cacheControl: { type: "ephemeral" } },
          openai: { reasoningEffort: effort },
        },
        maxOutputTokens,
        maxRetries: 1,
        abortSignal: signal,
      });
      const { inputTokens = null, outputTokens = null, inputTokenDetails, outputTokenDetails } = reply.usage;
      return {
        text: reply.text,
        flaw: cutShort(reply.finishReason),
        original: reply.response.messages.filter((message) => message.role === "assistant").map(withSignatures)[0],
        calls: reply.toolCalls.map((call) => ({
          id: call.toolCallId,
          tool: call.toolName,
          input: asObject(call.input),
        })),
        usage: {
          input_tokens: inputTokens,
          output_tokens: outputTokens,
          cost_usd: null,
          cached_tokens: inputTokenDetails.cacheReadTokens,
          cache_write_tokens: inputTokenDetails.cacheWriteTokens,
          reasoning_tokens: outputTokenDetails.reasoningTokens,
          model: reply.response.modelId,
        },
      };
    } catch (error) {
      if (isRaised && APICallError.isInstance(error) && error.statusCode === 400 && /tokens/i.test(error.message)) {
        // The model behind that name allows fewer.
        maxOutputTokens = undefined;
        return ask(request);
      }
      throw classify(RetryError.isInstance(error) ? error.lastError : error, endpoint);
    }
  };
}

function languageModel({ api, model, url, key, isBearer }: Endpoint, env: Environment): LanguageModel {
  const fetch = fetchFor(new URL(url), env);
  const lines = [...(env[HEADERS] ?? "").matchAll(/^\s*([\w-]+):\s*(.*\S)/gm)];
  const headers = Object.fromEntries(lines.map(([, name, value]) => [name, value]));
  // An empty key stops the SDK from looking in our own environment for one.
  const login = isBearer ? { authToken: key } : { apiKey: key ?? "" };
  if (api === "anthropic") return createAnthropic({ baseURL: url, fetch, headers, ...login })(model);
  return createOpenAICompatible({ name: "openai", baseURL: url, apiKey: key, fetch })(model);
}

/** The SDK files a call's thought signature under our name for the provider, and sends back only one that is under Google's. */
function withSignatures(message: AssistantModelMessage): AssistantModelMessage {
  if (typeof message.content === "string") return message;
  const content = message.content.map((part) => {
    const google = part.type === "tool-call" && part.providerOptions?.openai;
    return google ? { ...part, providerOptions: { google } } : part;
  });
  return { ...message, content };
}

function toSdkMessage(message: Message): ModelMessage {
  if (message.role === "user") {
    const { text, images = [] } = message;
    const parts = images.map(({ mediaType, data }) => ({ type: "image" as const, mediaType, image: data }));
    return { role: "user", content: parts.length > 0 ? [{ type: "text", text }, ...parts] : text };
  }
  if (message.role === "tool") {
    return {
      role: "tool",
      content: message.results.map(({ call, output, isError }) => ({
        type: "tool-result",
        toolCallId: call.id,
        toolName: call.tool,
        output: { type: isError ? "error-text" : "text", value: output },
      })),
    };
  }
  return (message.original as ModelMessage | undefined) ?? { role: "assistant", content: message.text };
}

function classify(error: unknown, { url, keyVariable }: Endpoint): ModelFault {
  const status = APICallError.isInstance(error) ? error.statusCode : undefined;
  const body = APICallError.isInstance(error) ? (error.responseBody ?? "") : "";
  const said = `${new URL(url).host} ${status ? `answered ${status}` : "gave no answer"}: ${oneLine(messageOf(error))}`;
  const kind = faultOf(`${messageOf(error)} ${body}`, faultOfStatus(status));
  if (kind === "auth") return new ModelFault(kind, `${said}. Check ${keyVariable}`);
  return new ModelFault(kind, kind === "config" ? `${said}. Check the model's name and the address` : said);
}
