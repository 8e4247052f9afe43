// What both generations of the MCP client are asked to do.

/**
 * @typedef {{
 *   listTools(): Promise<object>,
 *   callTool(params: { name: string, arguments: Record<string, unknown> }): Promise<object>,
 *   readResource(params: { uri: string }): Promise<object>,
 *   getPrompt(params: { name: string }): Promise<object>,
 *   close(): Promise<void>,
 * }} Client
 */

export const info = { name: "sdk-client", version: "1.0.0" };
export const capabilities = { elicitation: { form: {} } };
export const accept = () => ({ action: /** @type {const} */ ("accept"), content: {} });

/**
 * Says how each call went.
 * @param {Client} client
 * @param {() => Promise<object>} probe a call that no fault hits
 * @param {(() => Promise<object>)[]} more
 */
export async function makeCalls(client, probe, ...more) {
  const tools = ["photo", "refund", "confirm", "unrecorded"];
  const calls = [
    probe,
    ...tools.map((name) => () => client.callTool({ name, arguments: { order: "A100" } })),
    () => client.readResource({ uri: "shop://terms" }),
    () => client.getPrompt({ name: "tone" }),
    ...more,
  ];
  const kinds = [];
  try {
    await client.listTools(); // the client checks each result against the schema that it finds here
    for (const call of calls) {
      kinds.push(await call().then((result) => ("isError" in result && result.isError ? "isError" : "ok"), String));
    }
  } finally {
    await client.close();
  }
  return { text: "", kinds };
}
