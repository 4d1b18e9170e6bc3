// A reverse proxy that gives the service a path prefix.

import { once } from "node:events";
import { createReadStream, existsSync } from "node:fs";
import { createServer, request as forward } from "node:http";
import { extname } from "node:path";

const PREFIX = "/tools/kerncast/";
const MEDIA_TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml", ".txt": "text/plain" };

/** With KERNCAST_LIVE_PAGE set, the page comes from web/page, so that a change to it needs no build. */
function liveFile(route) {
  const name = route === "" ? "index.html" : route.match(/^page\/([\w.-]+)$/)?.[1];
  const file = process.env.KERNCAST_LIVE_PAGE && name && new URL(`../page/${name}`, import.meta.url);
  return file && existsSync(file) ? file : null;
}

export async function startProxy(serviceUrl) {
  const policy = (await fetch(serviceUrl)).headers.get("content-security-policy");
  const server = createServer((request, response) => {
    if (!request.url.startsWith(PREFIX)) {
      response.writeHead(404).end();
      return;
    }
    const route = request.url.slice(PREFIX.length);
    const file = liveFile(route);
    if (file) {
      response.writeHead(200, { "content-type": MEDIA_TYPES[extname(file.pathname)], "content-security-policy": policy });
      createReadStream(file).pipe(response);
      return;
    }
    const onward = forward(serviceUrl + route, { method: request.method, headers: request.headers, agent: false }, (reply) => {
      response.writeHead(reply.statusCode, reply.headers);
      reply.pipe(response);
    });
    onward.on("error", () => response.destroy());
    response.on("close", () => onward.destroy());
    request.pipe(onward);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}${PREFIX}`,
    stop() {
      server.closeAllConnections();
      server.close();
    },
  };
}
