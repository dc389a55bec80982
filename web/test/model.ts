// A scripted Chat Completions server on loopback.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

let calls = 0;

export const say = (content) => ({ content });

export const use = (name, args) => ({
  tool_calls: [
    { index: 0, id: `call_${++calls}`, type: "function", function: { name, arguments: JSON.stringify(args) } },
  ],
});

export async function startModel() {
  let steps = [];
  const server = createServer(async (request, response) => {
    await text(request);
    const delta = await (steps.length > 1 ? steps.shift() : steps[0]);
    const finish_reason = delta.tool_calls ? "tool_calls" : "stop";
    const chunks = [
      { choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
      { choices: [{ index: 0, delta: {}, finish_reason }], usage: { prompt_tokens: 900, completion_tokens: 60 } },
    ];
    response.writeHead(200, { "Content-Type": "text/event-stream" });
    response.end(`${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join("")}data: [DONE]\n\n`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    flags: ["--model", "compatible:scripted", "--model-url", `http://127.0.0.1:${server.address().port}/v1`],
    /** Sets the next replies. A promise holds its reply back, and the last reply repeats. */
    script(...replies) {
      steps = replies;
    },
    stop: () => server.close().closeAllConnections(),
  };
}
