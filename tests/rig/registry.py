"""A stand-in for Confluent's schema registry, with its default of BACKWARD compatibility."""

import base64
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from avro.compatibility import ReaderWriterCompatibilityChecker
from avro.schema import parse

from rig.ports import HOST

Answer = tuple[int, dict[str, Any]]


class Registry(ThreadingHTTPServer):
    """Serves until the with block ends. While `is_away`, it answers 503."""

    def __init__(self, login: str | None = None, tls: ssl.SSLContext | None = None) -> None:
        super().__init__((HOST, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://{HOST}:{self.server_port}"
        self.authorization = login and f"Basic {base64.b64encode(login.encode()).decode()}"
        self.schemas: list[str] = []
        self.subjects: dict[str, list[str]] = {}
        self.is_away = False
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *exception: object) -> None:
        self.shutdown()
        self.server_close()

    def register(self, subject: str, schema: str) -> Answer:
        versions = self.subjects.setdefault(subject, [])
        if schema not in versions:
            reader = parse(schema)
            for latest in versions[-1:]:
                result = ReaderWriterCompatibilityChecker().get_compatibility(reader, parse(latest))
                if result.incompatibilities:
                    reasons = [each.name for each in result.incompatibilities]
                    return 409, {"error_code": 409, "message": f"{reasons} {result.messages}"}
            versions.append(schema)
        if schema not in self.schemas:
            self.schemas.append(schema)
        return 200, {"id": self.schemas.index(schema) + 1}

    def answer(self, path: str, authorization: str | None, body: bytes) -> Answer:
        if self.is_away:
            return 503, {"message": "Away"}
        if authorization != self.authorization:
            return 401, {"error_code": 401, "message": "Unauthorized"}
        match path.partition("?")[0].split("/")[1:]:
            case ["subjects", subject, "versions"] if body:
                return self.register(subject, json.loads(body)["schema"])
            case ["schemas", "ids", number]:
                return 200, {"schema": self.schemas[int(number) - 1]}
        return 404, {"error_code": 404, "message": "Not found"}


class _Handler(BaseHTTPRequestHandler):
    server: Registry

    def do_GET(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with self.server.lock:
            status, answer = self.server.answer(self.path, self.headers["Authorization"], body)
        text = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    def do_POST(self) -> None:
        self.do_GET()

    def log_message(self, *arguments: object) -> None:
        pass
