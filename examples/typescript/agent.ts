// An agent on the Vercel AI SDK, with Weir's tools over MCP.
//
//   npm install
//   MODEL_URL=http://localhost:11434/v1 MODEL=qwen3 node agent.ts "How many orders are there?"
import { createMCPClient } from "@ai-sdk/mcp";
import { Experimental_StdioMCPTransport as StdioTransport } from "@ai-sdk/mcp/mcp-stdio";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, stepCountIs } from "ai";

// Your program chooses the caller. The model never does.
const args: string[] = ["mcp", "--demo", "--role", "analyst", "--attr", "tenant=2"];
const weir = await createMCPClient({ transport: new StdioTransport({ command: "weir", args }) });
const provider = createOpenAICompatible({ name: "mine", baseURL: process.env.MODEL_URL!, apiKey: process.env.MODEL_KEY });

try {
  const { text } = await generateText({
    model: provider(process.env.MODEL!),
    tools: await weir.tools(),
    stopWhen: stepCountIs(8),
    prompt: process.argv[2],
  });
  console.log(text);
} finally {
  await weir.close();
}
