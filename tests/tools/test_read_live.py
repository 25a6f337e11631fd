import socket
import subprocess
import sys

import pytest

from helpers import SAMPLE, run, server_with_twins, snapshot, write
from skillmerge import api
from skillmerge.registry.tools import live
from skillmerge.registry.tools.live import server_label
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
    assert (tool.name, tool.path) == ("ping", f"http://127.0.0.1:{port}/mcp/...")


@pytest.mark.parametrize(
    ("address", "label"),
    [
        ("stdio:python /srv/v2/server.py", "stdio:python /srv/v2/server.py"),
        ("stdio:npx -y @acme/server-notes", "stdio:npx -y @acme/server-notes"),
        ("stdio:python -m notes --password hunter", "stdio:python -m notes ..."),
        ("stdio:notes postgres://me:pw@db/notes", "stdio:notes ..."),
        ("stdio:env KEY=abc python server.py", "stdio:env ..."),
        ("stdio:KEY=abc python server.py", "stdio:..."),
        ("https://notes.example/v1/mcp", "https://notes.example/v1/mcp"),
        ("https://me:pw@notes.example/s/9fK2/mcp", "https://notes.example/s/..."),
    ],
)
def test_a_label_stops_where_a_key_may_start(address, label):
    assert server_label(address) == label


def test_a_key_reaches_the_server_and_no_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = script(tmp_path, server_with_twins()) + " --key s3cret"
    for command, code in [(("detect",), 0), (("check",), 1), (("plan", "-o", "plan.yaml"), 0)]:
        assert "s3cret" not in run(command[0], source, *command[1:], code=code).output
    assert "s3cret" not in (tmp_path / "plan.yaml").read_text()
    assert "s3cret" not in run("eval", source, code=2).output
    echo = HEADER + "import sys\nmcp.add_tool(lambda: 0, name=sys.argv[1])\nmcp.run()"
    assert list(api.load(script(tmp_path, echo) + " Key9").by_name) == ["Key9"]


def test_a_variable_before_the_command_is_explained_and_not_repeated():
    said = run("detect", "stdio:KEY=s3cret python server.py", code=2).stderr
    assert "starts with a variable" in said and "s3cret" not in said


def test_a_live_merge_is_refused_but_can_be_simulated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    registry = api.load(stdio(SAMPLE / "mcp" / "server.py"))
    asked = {"merge": [["add_order_note", "add_ticket_note"]]}
    with pytest.raises(api.BlockedError, match="live server"):
        api.apply(registry, api.Selection(**asked))
    after = api.after(registry, api.diff(registry, api.Selection(**asked, ignore_blockers=True)))
    assert after.by_former_name["add_order_note"] is after.by_former_name["add_ticket_note"]
    assert len(after.tools) == len(registry.tools) - 1 and not snapshot(tmp_path)
