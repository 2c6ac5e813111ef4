// MCP's reference server over HTTP, on a free loopback port where it would take a fixed one on every interface.
import http from "node:http";

const { listen } = http.Server.prototype;
http.Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => console.log(`http://127.0.0.1:${this.address().port}/mcp`));
};
await import("@modelcontextprotocol/server-everything/dist/transports/streamableHttp.js");
