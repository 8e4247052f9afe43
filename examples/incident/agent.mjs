// The agent that ran that night. The fix is to import '../openai/careful.mjs' instead.
import '../openai/agent.mjs';
