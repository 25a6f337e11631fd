"""A stand-in for a model, in the four protocols that the clients speak.

Run as a script inside a network namespace, it serves on loopback, runs one client against
itself, and writes down every request that the client sent.
"""

import gzip
import json
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8400


def tool_names(request):
    inputs = [item for item in request.get("input", ()) if isinstance(item, dict)]
    names = []
    for tool in (tool for holder in (request, *inputs) for tool in holder.get("tools") or ()):
        for inner in tool.get("tools") or tool.get("functionDeclarations") or [tool]:
            names.append(inner.get("function", inner).get("name", ""))
    return names


def anthropic(turn, call):
    if call:
        block = {"type": "tool_use", "id": f"call_{turn}", "name": call["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call["arguments"])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    usage = {"input_tokens": 9, "output_tokens": 9}
    message = {"id": f"msg_{turn}", "type": "message", "role": "assistant", "model": "mock"}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


def responses(turn, call):
    if call:  # Codex's default model has one tool for all: it runs a script
        item = {"type": "custom_tool_call", "call_id": f"call_{turn}", "name": call["name"]}
        item["input"] = call["arguments"]
    else:
        content = [{"type": "output_text", "text": "Done."}]
        item = {"type": "message", "id": f"msg_{turn}", "role": "assistant", "content": content}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"response_{turn}"}}


def chat(turn, call):
    delta = {"role": "assistant", "content": None if call else "Done."}
    if call:
        function = {"name": call["name"], "arguments": json.dumps(call["arguments"])}
        made = {"index": 0, "id": f"call_{turn}", "type": "function", "function": function}
        delta["tool_calls"] = [made]
    for part, finish in ((delta, None), ({}, "tool_calls" if call else "stop")):
        choice = {"index": 0, "delta": part, "finish_reason": finish}
        yield {"id": f"chat_{turn}", "object": "chat.completion.chunk", "choices": [choice]}


def gemini(turn, call):
    part = {"functionCall": {"name": call["name"], "args": call["arguments"]}} if call else None
    content = {"role": "model", "parts": [part or {"text": "Done."}]}
    yield {"candidates": [{"content": content, "finishReason": "STOP"}]}


PROTOCOLS = {
    "/messages": anthropic,
    "/responses": responses,
    "/chat/completions": chat,
    ":streamGenerateContent": gemini,
}


class Model(BaseHTTPRequestHandler):
    """Makes the scripted calls, one a turn, and then says that it is done."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request = json.loads(gzip.decompress(body) if body[:2] == b"\x1f\x8b" else body)
        route = self.path.partition("?")[0]
        speak = next((speak for end, speak in PROTOCOLS.items() if route.endswith(end)), None)
        if speak is None:
            return self.send_error(404)
        call = None
        if tools := tool_names(request):  # a request for a title has none
            self.server.requests.append(request)
            call = self.next_call(tools)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in speak(len(self.server.requests), call):
            heading = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{heading}data: {json.dumps(event)}\n\n".encode())
        return None

    def next_call(self, tools):
        """Clients put a server's name before its tools' names, each in its own way."""
        if not self.server.calls:
            return None
        ending, arguments = self.server.calls.pop(0)
        named = (name for name in (*tools, ending) if name.endswith(ending))
        return {"name": ending if ending in tools else next(named), "arguments": arguments}

    def log_message(self, *_):
        pass


def main(job_file):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("Real clients run only where loopback is the one network interface.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    job = json.loads(job_file.read_text())
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Model)
    server.calls, server.requests = job["calls"], []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    done = subprocess.run(
        job["command"],
        cwd=job["project"],
        env=job["environment"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=180,
    )
    job_file.write_text(json.dumps([server.requests, done.stdout + done.stderr]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
