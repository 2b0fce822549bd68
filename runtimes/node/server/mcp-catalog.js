// What the MCP server offers under the arm key tools. Bench sends it, from arms/mcp/catalog.
import { z } from 'zod';

/** @import { Tool } from './mcp-toolset.js' */

/**
 * @typedef {object} Catalog
 * @property {string[]} omit
 * @property {{ name: string, description: string, input_schema: Schema }[]} tools
 * @property {string} refusal
 * @property {{ uri: string, name: string, mime_type: string, text: string }} resource
 * @property {{ name: string, description: string, text: string, default_style: string }} prompt
 */

/**
 * The part of JSON Schema that the catalog uses.
 * @typedef {object} Schema
 * @property {'string' | 'integer' | 'boolean' | 'array' | 'object'} type
 * @property {string} [description]
 * @property {unknown} [default]
 * @property {[string, ...string[]]} [enum]
 * @property {number} [minimum]
 * @property {number} [maximum]
 * @property {number} [maxLength]
 * @property {Schema} [items]
 * @property {Record<string, Schema>} [properties]
 * @property {string[]} [required]
 */

/**
 * Defines each tool with the calls of zod that a user would write. That happens once, as where dozens
 * of tools have modules of their own. Each new server still registers them all.
 * @param {Catalog} catalog
 * @returns {Tool[]}
 */
export function catalogTools({ tools, refusal }) {
  const call = () => {
    throw new Error(refusal);
  };
  return tools.map(({ input_schema, ...tool }) => ({ ...tool, schema: zodObject(input_schema), call }));
}

/** @param {Schema} schema */
function zodObject({ properties = {}, required = [] }) {
  /** @type {Record<string, z.ZodType>} */
  const shape = {};
  for (const [name, property] of Object.entries(properties)) {
    let field = zodType(property);
    if (property.default !== undefined) field = field.default(property.default);
    else if (!required.includes(name)) field = field.optional();
    shape[name] = property.description ? field.describe(property.description) : field;
  }
  return z.object(shape);
}

/**
 * @param {Schema} schema
 * @returns {z.ZodType}
 */
function zodType(schema) {
  const { type, items, minimum, maximum, maxLength } = schema;
  if (schema.enum) return z.enum(schema.enum);
  if (items) return z.array(zodType(items));
  if (type === 'object') return zodObject(schema);
  if (type === 'boolean') return z.boolean();
  if (type === 'string') return maxLength === undefined ? z.string() : z.string().max(maxLength);
  const whole = minimum === undefined ? z.number().int() : z.number().int().min(minimum);
  return maximum === undefined ? whole : whole.max(maximum);
}

/** @param {Catalog['resource']} resource */
export function resourceResult({ uri, mime_type: mimeType, text }) {
  return { contents: [{ uri, mimeType, text }] };
}

export const promptArguments = { style: z.string().optional() };

/**
 * @param {Catalog['prompt']} prompt
 * @param {string} [style]
 * @returns {{ messages: { role: 'user', content: { type: 'text', text: string } }[] }}
 */
export function promptResult(prompt, style) {
  const filled = prompt.text.replace('{style}', () => style || prompt.default_style);
  return { messages: [{ role: 'user', content: { type: 'text', text: filled } }] };
}
