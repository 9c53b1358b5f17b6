"""A threaded HTTP server with one slow handler, which prints its port."""
import http.server


def list_items():
    return b"items"


def render_report():
    return str(sum(range(2_000_000))).encode()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        body = render_report() if self.path == "/report" else list_items()
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
