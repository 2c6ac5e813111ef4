// A model on loopback that plays a script, in the streaming form of each maker's API.
import { once } from "node:events";
import http from "node:http";
import { text } from "node:stream/consumers";

const events = (...all) => all.map((it) => `${it.type ? `event: ${it.type}\n` : ""}data: ${JSON.stringify(it)}\n\n`).join("");
const WORDS = "Done.";

/** By a part of the URL. Each gives the reply that makes a call, which is `{name, input}`, or else ends the turn. */
const APIS = {
  "/messages": (call, id) =>
    events(
      { type: "message_start", message: { id, type: "message", role: "assistant", model: "scripted", content: [], usage: { input_tokens: 1, output_tokens: 1 } } },
      { type: "content_block_start", index: 0, content_block: call ? { type: "tool_use", id, name: call.name, input: {} } : { type: "text", text: "" } },
      { type: "content_block_delta", index: 0, delta: call ? { type: "input_json_delta", partial_json: JSON.stringify(call.input) } : { type: "text_delta", text: WORDS } },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage: { output_tokens: 1 } },
      { type: "message_stop" },
    ),
  "/responses": (call, id) => {
    let item = { type: "message", role: "assistant", id, content: [{ type: "output_text", text: WORDS }] };
    if (typeof call?.input === "string") item = { type: "custom_tool_call", call_id: id, ...call };
    else if (call) item = { type: "function_call", call_id: id, name: call.name, namespace: call.namespace, arguments: JSON.stringify(call.input) };
    return events({ type: "response.created", response: { id } }, { type: "response.output_item.done", item }, { type: "response.completed", response: { id } });
  },
  "/chat/completions": (call, id) => {
    const delta = call
      ? { tool_calls: [{ index: 0, id, type: "function", function: { name: call.name, arguments: JSON.stringify(call.input) } }] }
      : { content: WORDS };
    const chunk = (choice) => ({ id, object: "chat.completion.chunk", created: 1, model: "scripted", choices: [{ index: 0, ...choice }] });
    const last = chunk({ delta: {}, finish_reason: call ? "tool_calls" : "stop" });
    return `${events(chunk({ delta: { role: "assistant", ...delta } }), last)}data: [DONE]\n\n`;
  },
  ":streamGenerateContent": (call) => {
    const parts = [call ? { functionCall: { name: call.name, args: call.input } } : { text: WORDS }];
    return events({ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }] });
  },
};

/** `requests` gets the body of each request of the conversation, and the reply to the nth makes the nth of `calls`. */
export async function scriptedModel(calls) {
  const requests = [];
  const server = http.createServer(async (request, response) => {
    const body = await text(request);
    const [, reply] = Object.entries(APIS).find(([part]) => request.url.includes(part)) ?? [];
    if (!reply || request.method !== "POST" || !request.url.startsWith("/")) return response.writeHead(404).end("{}");
    // A request with no tools is for a title or the like.
    const call = /"tools":\[\{/.test(body) ? calls[requests.push(body) - 1] : undefined;
    response.writeHead(200, { "content-type": "text/event-stream" }).end(reply(call, `call_${requests.length}`));
  });
  // It is the clients' proxy too, so that they reach nothing else.
  server.on("connect", (_request, socket) => socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, requests, server };
}
