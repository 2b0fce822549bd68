// What the MCP server offers under the arm key tools. Bench sends it, from arms/mcp/catalog.
import { fromJsonSchema } from '@modelcontextprotocol/server';
import { z } from 'zod';

/** @import { JsonSchemaType, McpServer } from '@modelcontextprotocol/server' */

/**
 * @typedef {object} Catalog
 * @property {string[]} omit
 * @property {{ name: string, description: string, input_schema: JsonSchemaType }[]} tools
 * @property {string} refusal
 * @property {{ uri: string, name: string, mime_type: string, text: string }} resource
 * @property {{ name: string, description: string, text: string, default_style: string }} prompt
 */

/**
 * Compiles the schemas once, and returns what adds the catalog to a server.
 * @param {Catalog} catalog
 * @returns {(server: McpServer) => void}
 */
export function catalogAdder({ tools, refusal, resource, prompt }) {
  const compiled = tools.map(({ name, description, input_schema }) => ({
    name,
    config: { description, inputSchema: fromJsonSchema(input_schema) },
  }));
  const refuse = () => {
    throw new Error(refusal);
  };
  const { uri, mime_type: mimeType, text } = resource;
  const promptConfig = { description: prompt.description, argsSchema: z.object({ style: z.string().optional() }) };
  return (server) => {
    for (const { name, config } of compiled) server.registerTool(name, config, refuse);
    server.registerResource(resource.name, uri, { mimeType }, () => ({ contents: [{ uri, mimeType, text }] }));
    server.registerPrompt(prompt.name, promptConfig, ({ style }) => {
      const filled = prompt.text.replace('{style}', () => style || prompt.default_style);
      return { messages: [{ role: 'user', content: { type: 'text', text: filled } }] };
    });
  };
}
