// MCP's official conformance suite, through a proxy that adds the token and changes nothing else.
// Usage: node conformance.mjs URL SCENARIO..., with PILLION_HTTP_TOKEN set.
import { execFile } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import path from "node:path";

const [url, ...scenarios] = process.argv.slice(2);
const here = (file) => path.join(import.meta.dirname, file);

const proxy = http.createServer((request, response) => {
  const headers = [...request.rawHeaders, "Authorization", `Bearer ${process.env.PILLION_HTTP_TOKEN}`];
  const onward = http.request(url, { method: request.method, headers, agent: false }, (answer) => {
    response.writeHead(answer.statusCode, answer.rawHeaders).flushHeaders();
    answer.pipe(response);
  });
  onward.on("error", () => response.destroy());
  response.on("close", () => onward.destroy());
  request.pipe(onward);
});
await once(proxy.listen(0, "127.0.0.1"), "listening");

function run(scenario) {
  const args = [here("node_modules/@modelcontextprotocol/conformance/dist/index.js"), "server", "--scenario", scenario];
  args.push("--url", `http://127.0.0.1:${proxy.address().port}/mcp`, "--timeout", "120000");
  args.push("--expected-failures", here("conformance-expected.yml"));
  return new Promise((resolve) => {
    execFile(process.execPath, args, (error, stdout, stderr) => resolve({ error, report: stdout + stderr }));
  });
}

async function work() {
  for (let scenario; (scenario = scenarios.shift()); ) {
    const { error, report } = await run(scenario);
    const [tally, passed] = report.match(/Passed: (\d+).*/) ?? ["no tally", 0];
    console.log(`${scenario}: ${tally}`);
    if (error || Number(passed) === 0) {
      console.log(report);
      process.exitCode = 1;
    }
  }
}

await Promise.all([work(), work()]);
process.exit();
