// A reply's stream is read by a task that nobody awaits. When the connection drops, its rejection ends the process.
import { converse } from '../base/agent.mjs';
import { main } from '../base/failure.mjs';
import { FIXED } from '../base/form.mjs';
import { exchange } from '../base/http.mjs';
import { Client, readReply } from '../base/mcp.mjs';

class BackgroundReader extends Client {
  /** @type {Client['roundTrip']} */
  roundTrip(message) {
    if (message.method !== 'tools/call') return super.roundTrip(message);
    return exchange(this.request(message), (response) => {
      return new Promise((resolve, reject) => {
        const reading = readReply(response, message.id);
        reading.catch(reject);
        const delivered = reading.then(resolve);
        if (FIXED) delivered.catch(() => {});
      });
    });
  }
}

await main(() => converse({ use: new BackgroundReader().use }));
