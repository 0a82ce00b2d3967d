"""A loopback server that keeps what is sent to it."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass
class Call:
    method: str
    path: str
    json: Any


class Webhook:
    """`calls` holds what it accepted. Set `status` to 500 to take it down."""

    def __init__(self):
        self.calls = []
        self.refused = 0
        self.status = 200
        self.answer = {"code": 0}
        self.open = threading.Event()  # Clear it to make callers wait.
        self.open.set()
        webhook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                webhook.open.wait()
                if webhook.status == 200:
                    webhook.calls.append(Call(self.command, self.path, json.loads(body or "null")))
                else:
                    webhook.refused += 1
                self.send_response(webhook.status)
                self.end_headers()
                self.wfile.write(json.dumps(webhook.answer).encode())

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    @property
    def messages(self):
        """The notifications, each with `title` and `message`."""
        return [call.json for call in self.calls if call.method == "POST"]

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.open.set()
        self.server.shutdown()
        self.server.server_close()
