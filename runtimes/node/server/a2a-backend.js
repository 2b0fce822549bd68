// Does an agent's work through an MCP tool, with the official MCP client.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { QUESTION } from './work.js';

/** @import { Worker } from './work.js' */

/** The tool's first two notifications are the states submitted and working. */
const STATES_BEFORE_STEPS = 2;

/** The SDK would give up on a call after a minute. This is the longest time that a timer takes. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

/**
 * Returns the work function of the MCP server at a URL. A job's question is the agent's own,
 * so it is asked before the tool is called.
 * @param {string} url
 * @returns {Promise<Pick<Worker, 'work'>>}
 */
export async function connectTool(url) {
  const client = new Client({ name: 'wirecost', version: '1' }, { versionNegotiation: { mode: 'auto' } });
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  return {
    async work({ text, work_ms, steps, ask }, observer) {
      const suffix = ask ? `:${await observer.ask?.(QUESTION)}` : '';
      /** @param {{ progress: number }} notification */
      const onprogress = ({ progress }) => {
        if (progress > STATES_BEFORE_STEPS) void observer.progress?.(progress - STATES_BEFORE_STEPS);
      };
      const { content, structuredContent, isError } = await client.callTool(
        { name: 'work', arguments: { text, work_ms, steps } },
        { signal: observer.signal, timeout: NO_TIMEOUT_MS, onprogress: steps ? onprogress : undefined },
      );
      if (content[0]?.type !== 'text') throw new Error('the tool returned no text');
      if (isError) throw new Error(content[0].text);
      // A typed tool must return an object, and Go's SDK gives that object's JSON as the text.
      const typed = /** @type {{ result?: string } | undefined} */ (structuredContent);
      return (typed?.result ?? content[0].text) + suffix;
    },
  };
}
