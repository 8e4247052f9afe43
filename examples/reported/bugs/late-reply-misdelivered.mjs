// Replies are taken from a queue in order, not by id. One that comes after its timeout goes to the next call.
import { converse } from '../base/agent.mjs';
import { main, passing } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { TIMEOUT_MS, inTransit, refusal } from '../base/http.mjs';
import { Client, readReply } from '../base/mcp.mjs';

class Queued extends Client {
  /** @type {{id: number, outcome: Promise<any>}[]} */
  inbox = [];
  arrived = () => {};

  /** @type {Client['roundTrip']} */
  async roundTrip(message) {
    if (message.method !== 'tools/call') return super.roundTrip(message);
    // As on a pipe, a request stays on its way when its caller stops waiting.
    const { url, ...init } = this.request(message);
    const outcome = fetch(url, init).then(async (response) => {
      if (!response.ok) throw await refusal(response);
      return readReply(response, message.id);
    });
    const deliver = () => {
      this.inbox.push({ id: message.id, outcome });
      this.arrived();
    };
    outcome.then(deliver, deliver);
    return this.receive(message.id).catch((error) => Promise.reject(inTransit(error)));
  }

  /** @param {number} id */
  async receive(id) {
    for (const end = Date.now() + TIMEOUT_MS; Date.now() < end; ) {
      const next = this.inbox.shift();
      if (next && (!FIXED || next.id === id)) return next.outcome;
      if (!next) await this.arrival(end - Date.now());
    }
    throw passing('timed out');
  }

  /** @param {number} ms @returns {Promise<void>} */
  arrival(ms) {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, ms);
      this.arrived = () => resolve(clearTimeout(timer));
    });
  }
}

await main(() => converse({ use: new Queued().use }));
