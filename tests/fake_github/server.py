"""HTTP on a free loopback port."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.fake_github.routing import Request


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, github, serve):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.github, self.serve = github, serve
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):  # tests kill their clients
            super().handle()

    def _respond(self):
        url = urlsplit(self.path)
        length = int(self.headers.get("Content-Length", 0))
        sent = self.rfile.read(length)
        if len(sent) < length:
            raise ConnectionAbortedError
        query = dict(parse_qsl(url.query))
        response = self.server.serve(
            Request(self.server.github, self.command, url.path, query, self.headers, sent)
        )
        content, kind = response.body or b"", "application/octet-stream"
        if isinstance(response.body, dict | list):
            content, kind = json.dumps(response.body).encode(), "application/json; charset=utf-8"
        self.send_response(response.status)
        headers = {"Content-Type": kind, "Content-Length": len(content)} | response.headers
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = _respond  # noqa: N815

    def log_message(self, *_):
        pass
