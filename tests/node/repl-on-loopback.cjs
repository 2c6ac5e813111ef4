// Preloaded into ClojureScript's Node.js REPL, which would listen on every interface and outlive its JVM.
const { Server } = require("node:net");

const { listen } = Server.prototype;
Server.prototype.listen = function (port) {
  this.on("connection", (socket) => socket.on("close", () => process.exit()));
  return listen.call(this, port, "127.0.0.1");
};
