"""A scripted Messages API on loopback. It proves the wiring, not that a real model obeys."""

import json
import threading
import time
import uuid
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG, FAIL = "hang", "fail"
COMPACTED = (
    "<analysis>Musings.</analysis>\n<summary>\n1. Primary Request and Intent:\n   Build the cart.\n\n\n"
    "7. Pending Tasks:\n   - {}\n</summary>"
)


def use(name, /, **arguments):
    return {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": name, "input": arguments}


def strings(value):
    if isinstance(value, dict):
        value = list(value.values())
    return [text for item in value for text in strings(item)] if isinstance(value, list) else [str(value)]


class Model:
    """Gives the queued replies in order: text, a tool call, a list of both, HANG or FAIL. Summaries queue apart."""

    def __init__(self):
        self.replies, self.summaries = deque(), deque()
        self.requests, self.compactions = [], []
        self.context_tokens, self.verdicts = deque(), deque()  # a verdict is on whether a /goal is met
        self.hanging, self.closing = threading.Event(), threading.Event()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.model = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()

    def will(self, *replies):
        self.replies.extend(replies)

    def shown(self, number=-1):
        """All the text of the conversation in one request."""
        return "\n".join(strings(self.requests[number]["messages"]))

    def close(self):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()

    def reply_to(self, request):
        if "detailed summary of" in "".join(strings(request["messages"][-2:])):
            self.compactions.append("\n".join(strings(request["messages"])))
            return COMPACTED.format(self.summaries.popleft() if self.summaries else "None"), 100
        if self.verdicts and not request.get("tools") and "condition" in "".join(strings(request["messages"][-1:])):
            return json.dumps(self.verdicts.popleft()), 100
        if not request.get("tools"):  # a title, or some other side request
            return "-", 100
        self.requests.append(request)
        # The client writes its transcript in batches. A whole turn could otherwise end before its edit is there.
        time.sleep(0.3)
        tokens = self.context_tokens.popleft() if self.context_tokens else 100
        return self.replies.popleft() if self.replies else "Nothing more.", tokens


def _streamed(index, block):
    if block["type"] == "text":
        empty, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
    else:
        empty, delta = block | {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    return [
        ("content_block_start", {"index": index, "content_block": empty}),
        ("content_block_delta", {"index": index, "delta": delta}),
        ("content_block_stop", {"index": index}),
    ]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_POST(self):
        model = self.server.model
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "count_tokens" in self.path:
            return self._send(200, "application/json", '{"input_tokens": 100}')
        reply, tokens = model.reply_to(request)
        if reply == HANG:
            model.hanging.set()
            return model.closing.wait(60)
        if reply == FAIL:
            error = {"type": "error", "error": {"type": "invalid_request_error", "message": "The scripted outage"}}
            model.replies.appendleft(FAIL)  # for the client's retries too
            return self._send(400, "application/json", json.dumps(error))
        parts = reply if isinstance(reply, list) else [reply]
        blocks = [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts]
        message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": request["model"]}
        message["usage"] = {"input_tokens": tokens, "output_tokens": 1}
        ending = {"stop_reason": "end_turn" if isinstance(reply, str) else "tool_use"}
        if not request.get("stream"):
            return self._send(200, "application/json", json.dumps(message | ending | {"content": blocks}))
        events = [("message_start", {"message": message | {"content": [], "stop_reason": None}})]
        for index, block in enumerate(blocks):
            events += _streamed(index, block)
        events += [("message_delta", {"delta": ending, "usage": {"output_tokens": 1}}), ("message_stop", {})]
        stream = "".join(f"event: {name}\ndata: {json.dumps({'type': name} | data)}\n\n" for name, data in events)
        return self._send(200, "text/event-stream", stream)

    def _send(self, status, kind, body):
        try:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body.encode())))
            self.end_headers()
            self.wfile.write(body.encode())
        except ConnectionError:
            pass  # the test killed the client
