// The part of a Node.js build that connects to the stand-in. Each line is a script, and is answered by one.
const socket = require("node:net").connect(PORT, "127.0.0.1").setNoDelay();
globalThis.require = require;
require("node:readline")
  .createInterface({ input: socket })
  .on("line", (line) => {
    let reply;
    try {
      reply = `[:success ${JSON.stringify(String(require("node:vm").runInThisContext(JSON.parse(line))))}]`;
    } catch (error) {
      reply = `[:exception ${JSON.stringify(String(error))}]`;
    }
    socket.write(`${reply}\n`);
  })
  .on("close", () => process.exit());
