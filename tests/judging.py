"""A stand-in for an LLM's server, on loopback."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def review(texts):
    """Each `Nebel` is a major error."""
    count = texts["translation"].count("Nebel")
    errors = [{"span": "Nebel", "category": "Addition", "severity": "major"}] * count
    return json.dumps({"errors": errors, "score": max(95.5 - 20 * count, 0)})


@contextmanager
def serving():
    """Its `answer` gives a text, a status with its headers and message, or None to hang up."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append({**body, "key": self.headers["Authorization"]})
            if (answer := server.answer(json.loads(body["messages"][1]["content"]))) is None:
                return
            status, headers, reply = (
                200,
                {},
                {"choices": [{"message": {"content": answer}}], "usage": {"total_tokens": 10}},
            )
            if isinstance(answer, tuple):
                status, headers, reply = *answer[:2], {"error": {"message": answer[2]}}
            with suppress(OSError):
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        server.requests, server.answer = [], review
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
