"""Serves the local mode of Qdrant's official client over HTTP, reading endpoints only.

Requests pass through the client's own typed models, which refuse a misspelt field.
Usage: qdrant_server.py FOLDER PORT, with the API key in VERIRAG_TEST_SECRET.
"""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote

from pydantic import BaseModel, ValidationError
from qdrant_client import QdrantClient, models

CLIENT = QdrantClient(path=sys.argv[1])


def read(collection: str, endpoint: list[str], body: bytes) -> BaseModel | None:
    if not endpoint:
        return CLIENT.get_collection(collection)
    if endpoint == ["points", "scroll"]:
        scroll = models.ScrollRequest.model_validate_json(body)
        points, offset = CLIENT.scroll(
            collection,
            scroll_filter=scroll.filter,
            limit=scroll.limit or 10,
            with_payload=True if scroll.with_payload is None else scroll.with_payload,
            with_vectors=scroll.with_vector or False,
        )
        return models.ScrollResult(points=points, next_page_offset=offset)
    if endpoint == ["points", "query"]:
        query = models.QueryRequest.model_validate_json(body)
        return CLIENT.query_points(
            collection,
            query=query.query,
            using=query.using,
            query_filter=query.filter,
            limit=query.limit or 10,
            with_payload=query.with_payload or False,
        )
    return None


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.do_POST()

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        _, _, collection, *endpoint = map(unquote, self.path.split("/"))
        if self.headers.get("api-key") != os.environ["VERIRAG_TEST_SECRET"]:
            return self.fail(401, "Must provide an API key")
        if not CLIENT.collection_exists(collection):
            return self.fail(404, f"Not found: Collection `{collection}` doesn't exist!")
        try:
            result = read(collection, endpoint, body)
        except (ValidationError, ValueError) as error:
            return self.fail(400, str(error))
        if result is None:
            return self.fail(405, "only reading is served")
        self.reply(200, {"result": result.model_dump(mode="json"), "status": "ok"})

    def fail(self, status: int, message: str) -> None:
        self.reply(status, {"status": {"error": message}})

    def reply(self, status: int, content: object) -> None:
        body = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    with HTTPServer(("127.0.0.1", int(sys.argv[2])), Handler) as server:
        print("listening", flush=True)
        server.serve_forever()
