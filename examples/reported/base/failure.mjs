/** A failure that the agent expects. Any other error is a crash. */
export class Failure extends Error {
  /**
   * @param {string} message
   * @param {{passing?: boolean, fatal?: boolean, status?: number, body?: string, retryAfter?: string | null}} [facts]
   *   A passing failure is worth another attempt. A fatal one ends the task, where others go to the model.
   */
  constructor(message, { passing = false, fatal = false, status = 0, body = '', retryAfter = null } = {}) {
    super(message);
    this.passing = passing;
    this.fatal = fatal;
    this.status = status;
    this.body = body;
    this.retryAfter = retryAfter;
  }
}

/** @param {string} message */
export const passing = (message) => new Failure(message, { passing: true });

/** Lets a crash go on, and returns a failure. @param {unknown} error */
export function expected(error) {
  if (error instanceof Failure) return error;
  throw error;
}

/** Prints the task's answer and exits 0, or says why it failed and exits 1. @param {() => Promise<string>} task */
export async function main(task) {
  try {
    console.log(await task());
    process.exit(0);
  } catch (error) {
    console.error(`failed: ${expected(error).message}`);
    process.exit(1);
  }
}
