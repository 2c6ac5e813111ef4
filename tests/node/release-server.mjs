// Serves a folder of release files on loopback, and its npm packages as a registry would. It prints its address.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";

const folder = process.argv[2];

function packument(name, origin) {
  const file = fs.readdirSync(folder).find((file) => file.replace(/-[\d.]+\.tgz$/, "") === name);
  if (!file) return undefined;
  const manifest = JSON.parse(execFileSync("tar", ["-xzOf", path.join(folder, file), "package/package.json"]));
  const versions = { [manifest.version]: { ...manifest, dist: { tarball: `${origin}/${file}` } } };
  return JSON.stringify({ name, "dist-tags": { latest: manifest.version }, versions });
}

const server = http.createServer((request, response) => {
  const name = path.basename(request.url);
  const file = path.join(folder, name);
  const body = name && fs.existsSync(file) ? fs.readFileSync(file) : packument(name, `http://${request.headers.host}`);
  response.writeHead(body ? 200 : 404).end(body);
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
