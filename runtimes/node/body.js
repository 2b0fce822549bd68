/** @import { Readable } from 'node:stream' */

/**
 * Reads a request's body. The helpers in node:stream/consumers cost far more for each call.
 * @param {Readable} request
 * @param {number} limit
 * @returns {Promise<Buffer>}
 */
export function readBody(request, limit) {
  return new Promise((resolve, reject) => {
    /** @type {Buffer[]} */
    const chunks = [];
    let size = 0;
    request.on('data', (/** @type {Buffer} */ chunk) => {
      size += chunk.length;
      if (size <= limit) chunks.push(chunk);
      else reject(new RangeError('the request body is too large'));
    });
    request.on('end', () => resolve(Buffer.concat(chunks))).on('error', reject);
  });
}
