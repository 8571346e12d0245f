// An agent that remembers. Run `npx tsx agent.ts WING`, and type a prompt on each line.

import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFile, mkdir } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

type Reply = (wakeUp: string, recalled: string, prompt: string) => Promise<string>;

/** Appends a message to the conversation's file. Loci files only what is new in it. */
async function save(chat: string, wing: string, role: string, content: string): Promise<void> {
  await mkdir(dirname(chat), { mode: 0o700, recursive: true });
  await appendFile(chat, `${JSON.stringify({ role, content, timestamp: new Date().toISOString() })}\n`);
  process.stderr.write((await promisify(execFile)("loci", ["mine", chat, "--wing", wing])).stderr);
}

async function converse(wing: string, reply: Reply): Promise<void> {
  const chat = join(homedir(), "agent-chats", `${randomUUID()}.jsonl`);
  const loci = new Client({ name: "my-agent", version: "1.0.0" });
  // Without `env`, the SDK would keep LOCI_PALACE and HF_HOME from the server.
  const env = process.env as Record<string, string>;
  await loci.connect(new StdioClientTransport({ command: "loci", args: ["mcp"], env }));

  async function call(tool: string, args: Record<string, unknown>): Promise<string> {
    const result = await loci.callTool({ name: tool, arguments: { wing, ...args } });
    const text = result.content.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
    if (result.isError) throw new Error(text);
    return text;
  }

  try {
    const wakeUp = await call("status", { wake_up: true });
    for await (const prompt of createInterface({ input: process.stdin })) {
      if (prompt.startsWith("/note ")) {
        console.log(await call("remember", { text: prompt.slice("/note ".length) }));
      } else if (prompt.trim()) {
        // Before saving, or the prompt would find itself.
        const recalled = await call("search", { query: prompt, limit: 3 });
        await save(chat, wing, "user", prompt);
        const answer = await reply(wakeUp, recalled, prompt);
        await save(chat, wing, "assistant", answer);
        console.log(answer);
      }
    }
  } finally {
    await loci.close();
  }
}

/** Call your model here. This only shows what it would be given. */
async function echo(wakeUp: string, recalled: string, prompt: string): Promise<string> {
  console.log(`WAKE-UP\n${wakeUp}\nRECALLED\n${recalled}\nREPLY`);
  return `I heard ${prompt.trim().split(/\s+/).length} words.`;
}

await converse(process.argv[2] ?? "my-agent", echo);
