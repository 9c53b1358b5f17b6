"""A web application with a thread and a connection to Redis for each request.

Its arguments are its own port and that of Redis.
"""

import http.server
import socket
import sys


class Shop(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        with socket.create_connection(("127.0.0.1", int(sys.argv[2]))) as store:
            store.sendall(b"KEYS none:*\r\n" if self.path == "/report" else b"GET key:1\r\n")
            reply = store.recv(4096)
        self.send_response(200)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)


http.server.ThreadingHTTPServer.request_queue_size = 128
http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Shop).serve_forever()
