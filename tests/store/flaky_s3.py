"""Usage: flaky_s3.py PORT-FILE [CERTIFICATE-AND-KEY]

A mock on loopback for what a real server will not do on request: it answers two of every three
PUTs with 503. Each request goes to stdout as METHOD and its security token.
"""

import ssl
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


class Handler(BaseHTTPRequestHandler):
    puts = 0

    def answer(self, status: int) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        print(self.command, self.headers.get("x-amz-security-token", "-"), flush=True)
        self.send_response(status)
        self.end_headers()

    def do_HEAD(self) -> None:
        self.answer(404)

    def do_PUT(self) -> None:
        Handler.puts += 1
        self.answer(503 if Handler.puts % 3 else 200)


server = HTTPServer(("127.0.0.1", 0), Handler)
if len(sys.argv) > 2:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[2])
    server.socket = context.wrap_socket(server.socket, server_side=True)
Path(sys.argv[1]).write_text(str(server.server_port))
server.serve_forever()
