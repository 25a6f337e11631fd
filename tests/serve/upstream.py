"""An MCP server in plain JSON-RPC, so that it can also misbehave."""

import json
import os
import sys

TOOLS = ["echo", "ask", "grow", "hold", "bad", "release", "pid", "told"]
OFFERS = {"tools": {}, "prompts": {}, "resources": {"subscribe": True}, "logging": {}}
ANSWERS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": OFFERS,
        "serverInfo": {"name": "up", "version": "1"},
        "instructions": "Quote the ticket.",
    },
    "prompts/list": {"prompts": [{"name": "triage"}]},
    "resources/read": {"contents": [{"uri": "doc://a", "text": "A"}]},
    "resources/subscribe": {},
}
told, held = [], []


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def reply(id, value):
    send(id=id, result={"content": [{"type": "text", "text": value}], "_meta": {"up/cost": 1}})


def call(id, name, params):
    if name == "ask":
        return send(id=f"asked {id}", **params["arguments"])
    if name == "hold":
        return held.append(id)
    if name == "release":
        reply(held.pop(), "released")
    if name == "grow":
        TOOLS.append("grown")
        send(method="notifications/tools/list_changed")
        send(method="notifications/message", params={"level": "error", "data": "grew"})
        send(method="notifications/resources/updated", params={"uri": "doc://a"})
    values = {"bad": None, "pid": str(os.getpid()), "told": " ".join(told)}
    return reply(id, values.get(name, json.dumps(params)))


for line in sys.stdin:
    message = json.loads(line)
    id, method = message.get("id"), message.get("method")
    if method is None:
        reply(int(id.removeprefix("asked ")), json.dumps(message.get("result")))
        continue
    told.append(method)
    if method == "tools/call":
        call(id, message["params"]["name"], message["params"])
    elif method == "tools/list":
        schema = {"type": "object"}
        send(id=id, result={"tools": [{"name": name, "inputSchema": schema} for name in TOOLS]})
    elif method in ANSWERS:
        send(id=id, result=ANSWERS[method])
    elif id is not None:
        send(id=id, error={"code": -32601, "message": "Unknown"})
