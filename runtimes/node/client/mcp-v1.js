// The official MCP client of the SDK's 1.x line.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import * as framing from '@modelcontextprotocol/sdk/shared/stdio.js';
import { LATEST_PROTOCOL_VERSION } from '@modelcontextprotocol/sdk/types.js';
import { MCP_V1 } from '../control.js';
import { reconnectionOptions, toolCalls } from './mcp-calls.js';
import { PipeTransport } from './mcp-pipes.js';

/** @import { Protocol } from './host.js' */
/** @import { CallTool, Result } from './mcp-calls.js' */

export const packages = [MCP_V1];

/** @type {Protocol['connect']} */
export async function connect({ url, options }, link, setup) {
  globalThis.fetch = link.fetch; // Before 1.15.0 the transport takes no other.
  const client = new Client({ name: 'wirecost', version: '1' });
  const web = url && new StreamableHTTPClientTransport(new URL(url), { reconnectionOptions });
  await client.connect(web || new PipeTransport(link, framing), { signal: setup });
  await client.listTools(undefined, { signal: setup });

  /** @type {CallTool} */
  const send = (call, settings) => /** @type {Promise<Result>} */ (client.callTool(call, undefined, settings));
  return {
    ...toolCalls(send, link, !web),
    // The client does not tell the revision. It offers this one, which a server of its own version takes.
    revision: LATEST_PROTOCOL_VERSION,
    lacks: options?.tasks === 'extension' ? { polling: 'this version of the SDK has no Tasks extension' } : {},
    async close() {
      if (web) await web.terminateSession();
      await client.close();
    },
  };
}
