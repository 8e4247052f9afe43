// Shared by the clients in this folder, each of which says what one SDK saw in a reply.

/** @typedef {{ name: string, arguments: unknown }} Call */
/** @typedef {{ text: string, calls?: Call[], finish?: string | null, reasoning?: string, kinds?: string[] }} Seen */
/** @typedef {Record<string, (url: string, retries: number) => Promise<Seen>>} Modes */

export const model = "test-model";
export const apiKey = "test-key";
export const prompt = "Refund order A100.";
export const refund = {
  name: "refund",
  description: "Refunds an order.",
  parameters: { type: /** @type {const} */ ("object"), properties: {} },
};

/**
 * Gives a client's ways of calling its SDK their types.
 * @param {Modes} all
 */
export const modes = (all) => all;

/**
 * Arguments that are not JSON stay text.
 * @param {string} text
 */
export function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
