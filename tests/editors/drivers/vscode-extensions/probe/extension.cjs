// Lets the story call VS Code's API as another extension would: a function's text in, its JSON result out.
const fs = require("node:fs");
const net = require("node:net");
const vscode = require("vscode");

exports.activate = () => {
  const server = net.createServer({ allowHalfOpen: true }, (socket) => {
    let call = "";
    socket.on("error", () => {});
    socket.setEncoding("utf8").on("data", (chunk) => (call += chunk));
    socket.on("end", async () => {
      try {
        socket.end(JSON.stringify({ value: await new Function("vscode", "require", call)(vscode, require) }));
      } catch (error) {
        socket.end(JSON.stringify({ error: error.message }));
      }
    });
  });
  // Each window has its own socket, named by process; the story takes the newest.
  const path = `${process.env.STORY_SOCKETS}/${process.pid}`;
  server.listen(path, () => fs.writeFileSync(`${process.env.STORY_SOCKETS}/newest`, path));
};
