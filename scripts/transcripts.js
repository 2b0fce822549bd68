// Holds MCP transcripts to the schemas that the protocol's makers publish in @modelcontextprotocol/core.
import { readFileSync } from "node:fs";
import * as mcp from "@modelcontextprotocol/core";

/** @typedef {{ parse(message: unknown): unknown }} Schema */
/** @typedef {{ method?: string, result?: { resultType?: string } }} Message */

/**
 * The package has no schemas for the Tasks extension, so its messages are held to the general ones.
 * @type {Record<string, { message: Schema, result?: Schema }>}
 */
const byMethod = {
  "initialize": { message: mcp.InitializeRequestSchema, result: mcp.InitializeResultSchema },
  "server/discover": { message: mcp.DiscoverRequestSchema, result: mcp.DiscoverResultSchema },
  "tools/list": { message: mcp.ListToolsRequestSchema, result: mcp.ListToolsResultSchema },
  "tools/call": { message: mcp.CallToolRequestSchema, result: mcp.CallToolResultSchema },
  "tasks/get": { message: mcp.JSONRPCRequestSchema, result: mcp.ResultSchema },
  "notifications/initialized": { message: mcp.InitializedNotificationSchema },
  "notifications/progress": { message: mcp.ProgressNotificationSchema },
};

for (const path of process.argv.slice(2)) {
  const lines = readFileSync(path, "utf8").split("\n").filter((line) => /^[<>] /.test(line));
  if (lines.length === 0) throw new Error(`${path} holds no messages`);
  /** @type {Schema | undefined} */
  let expected;
  for (const line of lines) {
    /** @type {Message} */
    const message = JSON.parse(line.slice(2));
    mcp.JSONRPCMessageSchema.parse(message);
    if (message.method) {
      byMethod[message.method].message.parse(message);
      expected = byMethod[message.method].result ?? expected;
    } else if (!expected) {
      throw new Error(`${path} has a reply before any request`);
    } else {
      (message.result?.resultType === "task" ? mcp.ResultSchema : expected).parse(message.result);
    }
  }
  console.log(`ok: ${lines.length} messages in ${path}`);
}
