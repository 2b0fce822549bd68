// Prints the tokens of each server's tool list as JSON, with no code from bench: its own
// handshake, and gpt-tokenizer. The argument is a file with mcpServers.
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";

/** @typedef {{name: string, description?: string, inputSchema: object}} Tool */

/**
 * @param {{command: string, args?: string[]}} entry
 * @returns {Promise<Tool[]>}
 */
async function listTools({ command, args = [] }) {
  const server = spawn(command, args, { stdio: ["pipe", "pipe", "ignore"] });
  /** @param {object} message */
  const send = (message) => server.stdin.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
  const clientInfo = { name: "count-tokens", version: "1" };
  const capabilities = { roots: {}, elicitation: {} };
  send({ id: 1, method: "initialize", params: { protocolVersion: "2025-11-25", capabilities, clientInfo } });
  for await (const line of createInterface({ input: server.stdout })) {
    const { id, result } = JSON.parse(line);
    if (result && id === 1) {
      send({ method: "notifications/initialized" });
      send({ id: 2, method: "tools/list" });
    } else if (result && id === 2) {
      server.stdin.end();
      server.kill();
      return result.tools;
    }
  }
  throw new Error(`${command} ended before it listed its tools`);
}

/** @type {Record<string, number>} */
const counts = {};
for (const [server, entry] of Object.entries(JSON.parse(readFileSync(process.argv[2], "utf8")).mcpServers)) {
  counts[server] = 0;
  for (const { name, description, inputSchema } of await listTools(entry)) {
    counts[server] += countTokens(JSON.stringify({ name, description, inputSchema }));
  }
}
console.log(JSON.stringify(counts));
