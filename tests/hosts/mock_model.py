"""A loopback model API. It keeps each request and answers in the Anthropic, OpenAI or Gemini format."""

import gzip
import json
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def anthropic(body, calls):
    usage = {"input_tokens": 1, "output_tokens": 1}
    yield {
        "type": "message_start",
        "message": {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": body.get("model"),
            "content": [],
            "stop_reason": None,
            "usage": usage,
        },
    }
    for index, call in enumerate(calls or [None]):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "ok"}
        if call:
            block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": call["name"], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": "tool_use" if calls else "end_turn"},
        "usage": usage,
    }
    yield {"type": "message_stop"}


def responses(body, calls):
    items = calls or [
        {
            "type": "message",
            "id": "msg_1",
            "role": "assistant",
            "status": "completed",
            "content": [{"type": "output_text", "text": "ok", "annotations": []}],
        }
    ]
    response = {"id": "resp_1", "object": "response", "created_at": 1, "model": body.get("model")}
    yield {"type": "response.created", "response": {**response, "output": []}}
    for index, item in enumerate(items):
        yield {"type": "response.output_item.added", "output_index": index, "item": item}
        if not calls:
            yield {
                "type": "response.output_text.delta",
                "item_id": "msg_1",
                "output_index": 0,
                "content_index": 0,
                "delta": "ok",
            }
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {
        "type": "response.completed",
        "response": {
            **response,
            "status": "completed",
            "output": items,
            "usage": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2},
        },
    }


def chat(body, calls):
    chunk = {"id": "c1", "object": "chat.completion.chunk", "created": 1, "model": body.get("model")}
    yield {
        **chunk,
        "choices": [{"index": 0, "delta": {"role": "assistant", "content": "ok"}, "finish_reason": None}],
    }
    yield {
        **chunk,
        "choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }


def gemini(body, calls):
    yield {
        "candidates": [
            {"content": {"role": "model", "parts": calls or [{"text": "ok"}]}, "finishReason": "STOP"}
        ],
        "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
    }


ROUTES = {
    "/messages": anthropic,
    "/responses": responses,
    "/chat/completions": chat,
    ":streamGenerateContent": gemini,
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        raw = self.read_body()
        path = self.path.split("?")[0]
        route = next((route for end, route in ROUTES.items() if path.endswith(end)), None)
        if not route:
            self.do_GET()
            return
        body = json.loads(gzip.decompress(raw) if self.headers["content-encoding"] == "gzip" else raw)
        self.server.requests.append(body)
        text = ""
        for event in route(body, self.server.turn(self.server.requests)):
            if "type" in event:
                text += f"event: {event['type']}\n"
            text += f"data: {json.dumps(event)}\n\n"
        if route is chat:
            text += "data: [DONE]\n\n"
        self.reply(200, "text/event-stream", text.encode())

    def do_GET(self):
        # 426 makes a host that tries a WebSocket fall back to plain requests.
        self.reply(426 if self.headers["upgrade"] else 404, "application/json", b"{}")

    def read_body(self):
        if self.headers["content-length"]:
            return self.rfile.read(int(self.headers["content-length"]))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def reply(self, status, kind, data):
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def serving(turn):
    """Gives the address and the requests so far.

    `turn(requests)` gives the tool calls that answer the last request, or nothing to end the conversation.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.turn, server.requests = turn, []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", server.requests
        server.shutdown()
