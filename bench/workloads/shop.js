// A web application with a pool of connections to Redis. Its arguments are its own port and that of Redis.
const http = require("http");
const net = require("net");

const [port, storePort] = process.argv.slice(2).map(Number);
const idle = [];

function ask(command, then) {
  const store = idle.pop() || net.connect({ port: storePort, host: "127.0.0.1", noDelay: true });
  store.once("data", (reply) => {
    idle.push(store);
    then(reply);
  });
  store.write(command + "\r\n");
}

http
  .createServer((request, response) => {
    ask(request.url === "/report" ? "KEYS none:*" : "GET key:1", (reply) => {
      response.setHeader("Content-Length", reply.length);
      response.end(reply);
    });
  })
  .listen(port, "127.0.0.1");
