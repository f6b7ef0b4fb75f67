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


def reply(content, finish_reason="stop", **usage):
    choice = {"message": {"content": content}, "finish_reason": finish_reason}
    return {"choices": [choice], "usage": {"total_tokens": 10, **usage}}


@contextmanager
def serving():
    """Its `answer` gets the texts, or a filled template.

    That gives a text, a whole reply, a status with its headers and error, or None to hang up.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send(200, {}, {"data": [{"id": name} for name in server.listed]})

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            keys = {"key": self.headers["Authorization"], "api-key": self.headers["api-key"]}
            server.requests.append({**body, **keys, "path": self.path})
            first, *others = (message["content"] for message in body["messages"])
            is_template = body["messages"][0]["role"] == "user"
            answer = server.answer(first if is_template else json.loads(others[0]))
            if isinstance(answer, tuple):
                status, headers, error = answer
                self.send(
                    status, headers, {"error": {"message": error} if type(error) is str else error}
                )
            elif answer is not None:
                whole = answer if isinstance(answer, dict) else reply(answer)
                self.send(200, {}, {"model": server.replying or body["model"], **whole})

        def send(self, status, headers, body):
            with suppress(OSError):
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        server.requests, server.answer = [], review
        server.listed, server.replying = [], ""  # Its names for its models, and for the one in use.
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
