"""A REST catalog on loopback that has one table, shop.orders."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

TOKEN = "test-token"


def newest(folder: Path) -> dict:
    return json.loads(max(folder.glob(f"{folder.name}-*"), key=lambda p: int(p.name.split("-")[1])).read_text())


@contextmanager
def serve(table: Path):
    """Gives a server whose `calls` lists the requests. They wait while its `open` is clear."""
    schema = newest(table / "schema")
    description = {"id": "1", "name": "orders", "path": f"file://{table}", "schemaId": schema["id"], "schema": schema}
    replies = {
        "config": {},
        "databases": {"databases": ["shop"]},
        "databases/shop/table-details": {"tableDetails": [description]},
        "databases/shop/tables/orders": description,
        "databases/shop/tables/orders/snapshot": {"snapshot": {"snapshot": newest(table / "snapshot")}},
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = self.path.removeprefix("/v1/").partition("?")[0]
            server.calls.append(path)
            server.open.wait()
            self.send_response(
                401 if self.headers["Authorization"] != f"Bearer {TOKEN}" else 200 if path in replies else 404
            )
            self.end_headers()
            self.wfile.write(json.dumps(replies.get(path, {})).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.open, server.uri = [], threading.Event(), f"http://127.0.0.1:{server.server_port}"
        server.open.set()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.open.set()
            server.shutdown()
