// Passes OpenCode's events to `pillion hook`, and its answers to the model. `pillion setup` writes this file anew.
import { spawn } from "node:child_process";

const PILLION = "pillion";
const CHANGING_TOOLS = /edit|write|patch|bash|shell/;

export const Pillion = async ({ client, directory }) => {
  const greetings = new Map();
  const parents = new Map();
  const speakers = new Map();
  const aborted = new Set();
  // What a subagent changes is tested when the main agent stops.
  const conversation = (id) => (parents.has(id) ? conversation(parents.get(id)) : id);

  /** @returns {Promise<string | undefined>} The words for the model, if there are any. */
  const hook = (name, sessionID, fields) =>
    new Promise((resolve) => {
      const child = spawn(PILLION, ["hook"], { stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
      let output = "";
      child.stdout.setEncoding("utf8").on("data", (text) => (output += text));
      child.stdin.on("error", () => {});
      child.on("error", () => resolve(undefined));
      child.on("close", (code) => {
        const answer = code === 0 && output ? JSON.parse(output) : {};
        resolve(answer.reason ?? answer.hookSpecificOutput?.additionalContext);
      });
      const event = { hook_event_name: name, session_id: conversation(sessionID), cwd: directory, ...fields };
      child.stdin.end(JSON.stringify(event));
    });

  const aroundTool = (name, { tool, sessionID, callID }, args) =>
    CHANGING_TOOLS.test(tool) && hook(name, sessionID, { tool_name: tool, tool_use_id: callID, tool_input: args });

  return {
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!sessionID) return;
      if (!greetings.has(sessionID)) greetings.set(sessionID, hook("SessionStart", sessionID));
      const words = await greetings.get(sessionID);
      if (words) system.push(words);
    },
    "chat.message": async ({ sessionID, agent, model }) => {
      speakers.set(sessionID, { agent, model });
      aborted.delete(sessionID);
    },
    "tool.execute.before": async (call, { args }) => {
      await aroundTool("PreToolUse", call, args);
    },
    "tool.execute.after": async (call, result) => {
      const words = await aroundTool("PostToolUse", call, call.args);
      if (words) result.output += `\n\n${words}`;
    },
    event: async ({ event: { type, properties } }) => {
      const id = properties?.sessionID;
      if (type === "session.created" && properties.info.parentID) {
        parents.set(properties.info.id, properties.info.parentID);
      } else if (type === "session.error") {
        aborted.add(id);
      } else if (type === "session.idle" && !parents.has(id) && !aborted.has(id)) {
        const text = await hook("Stop", id);
        const body = { ...speakers.get(id), parts: [{ type: "text", text }] };
        if (text) await client.session.promptAsync({ path: { id }, body });
      }
    },
  };
};
