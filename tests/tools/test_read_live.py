import socket
import subprocess
import sys

import pytest

from helpers import SAMPLE, run, snapshot, write
from skillmerge import api
from skillmerge.registry.tools import live
from tools.servers import HEADER, stdio

# Speaks only the older protocol, which opens with `initialize`.
PAGED = """
import json, sys
CURSORS = {cursors}
for line in sys.stdin:
    request = json.loads(line)
    reply = {{"error": {{"code": -32601, "message": "Method not found"}}}}
    if request["method"] == "initialize":
        reply = {{"result": {{"protocolVersion": "2025-06-18", "capabilities": {{"tools": {{}}}},
                             "serverInfo": {{"name": "paged", "version": "1"}}}}}}
    elif request["method"] == "tools/list":
        cursor = request.get("params", {{}}).get("cursor")
        tools = [{{"name": f"after_{{cursor}}", "inputSchema": {{"type": "object"}}}}]
        reply = {{"result": {{"tools": tools, "nextCursor": CURSORS[cursor]}}}}
    if "id" in request:
        print(json.dumps({{"jsonrpc": "2.0", "id": request["id"], **reply}}), flush=True)
"""


def script(root, text):
    return stdio(write(root, {"server.py": text}) / "server.py")


def test_every_page_is_read_and_an_empty_cursor_is_not_the_end(tmp_path):
    source = script(tmp_path, PAGED.format(cursors={None: "", "": "2", "2": None}))
    assert list(api.load(source).by_id) == ["after_", "after_2", "after_None"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PAGED.format(cursors={None: "a", "a": "a"}), "never ends"),
        ("raise SystemExit(1)", "could not be reached"),
    ],
    ids=["looping", "dead"],
)
def test_a_broken_server_is_an_error(tmp_path, text, cause):
    assert cause in run("detect", script(tmp_path, text), code=2).stderr


def test_a_silent_server_is_given_up_on(tmp_path, monkeypatch):
    monkeypatch.setattr(live, "TIMEOUT_SECONDS", 0.5)
    source = script(tmp_path, "import sys; sys.stdin.read()")
    assert "did not answer within 0.5 seconds" in run("detect", source, code=2).stderr


def test_a_server_is_read_by_url_and_its_query_is_not_repeated(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        port = reserved.getsockname()[1]
    body = f"@mcp.tool()\ndef ping(): ...\nmcp.run('streamable-http', port={port})"
    write(tmp_path, {"server.py": HEADER + body})
    with subprocess.Popen([sys.executable, tmp_path / "server.py"], stderr=subprocess.PIPE) as own:
        try:
            assert any(b"running on" in line for line in own.stderr)
            (tool,) = api.load(f"http://127.0.0.1:{port}/mcp?key=secret").tools
        finally:
            own.kill()
    assert (tool.name, tool.path) == ("ping", f"http://127.0.0.1:{port}/mcp")


def test_a_live_merge_is_refused_but_can_be_simulated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    registry = api.load(stdio(SAMPLE / "mcp" / "server.py"))
    asked = {"merge": [["add_order_note", "add_ticket_note"]]}
    with pytest.raises(api.BlockedError, match="live server"):
        api.apply(registry, api.Selection(**asked))
    after = api.after(registry, api.diff(registry, api.Selection(**asked, ignore_blockers=True)))
    assert after.find("add_note").former_names == ("add_order_note", "add_ticket_note")
    assert len(after.tools) == len(registry.tools) - 1 and not snapshot(tmp_path)
