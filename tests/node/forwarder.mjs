// `forwarder.mjs PORT [nagle]` forwards a loopback port to PORT, and prints which. It sends at once, as ssh and
// Docker's proxy do, or with `nagle` as socat does.
import net from "node:net";

const [port, nagle] = process.argv.slice(2);
const server = net.createServer({ noDelay: !nagle }, (near) => {
  const far = net.connect({ host: "127.0.0.1", port: Number(port), noDelay: !nagle });
  near.on("error", () => far.destroy()).pipe(far);
  far.on("error", () => near.destroy()).pipe(near);
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
