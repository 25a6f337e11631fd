"""The page in a stock Firefox, which is driven over WebDriver BiDi."""

import json
import re
import shlex
import shutil
import subprocess
import time
from itertools import count
from pathlib import Path

import pytest
from websockets.sync.client import connect

from helpers import run
from skillmerge import api

pytestmark = pytest.mark.browser

ENTER = "\ue007"


@pytest.fixture
def firefox(tmp_path):
    """Sends a command, and returns its result. The test fails if the page logs anything."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("Firefox is not on PATH")
    preferences = {
        "browser.download.dir": str(tmp_path),
        "browser.download.folderList": 2,
        "network.dns.disabled": True,
    }
    (profile := tmp_path / "profile").mkdir()
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--no-remote", "--profile", profile]
    command += ["--remote-debugging-port", "0", "about:blank"]
    ids, logged = count(1), []

    def send(method, **params):
        socket.send(json.dumps({"id": next(ids), "method": method, "params": params}))
        while "id" not in (reply := json.loads(socket.recv(timeout=120))):
            logged.append(reply)
        assert reply["type"] == "success", reply
        return reply["result"]

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = (re.search(r"ws://\S+", line) for line in process.stderr)
            with connect(f"{next(filter(None, said))[0]}/session", proxy=None) as socket:
                send("session.new", capabilities={})
                send("session.subscribe", events=["log.entryAdded"])
                yield send
        finally:
            process.terminate()
    assert logged == []


def test_a_review_in_firefox_ends_in_a_plan_that_applies(report, firefox):
    file = report("variant deploy-aws deploy-gcp", "related invoice-send invoice-void")
    tab = firefox("browsingContext.create", type="tab")["context"]

    def value(expression):
        target = {"context": tab}
        reply = firefox("script.evaluate", expression=expression, target=target, awaitPromise=True)
        return reply["result"]["value"]

    def press(keys):
        actions = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        source = {"type": "key", "id": "keyboard", "actions": actions}
        firefox("input.performActions", context=tab, actions=[source])

    firefox("browsingContext.setViewport", context=tab, viewport={"width": 1366, "height": 768})
    firefox("browsingContext.navigate", context=tab, url=file.as_uri(), wait="complete")
    assert value("document.getElementById('canvas')._cyreg.cy.$('.entry').length") == 4
    press(f"nship{ENTER}adOther jobs{ENTER}")
    firefox("browsingContext.reload", context=tab, wait="complete")
    assert value("document.getElementById('progress').textContent") == "2 of 2 decided"

    last = "[...document.querySelectorAll('.command code')].at(-1).textContent"
    _, *apply = shlex.split(value(f"document.getElementById('download').click(), {last}"))
    plan, deadline = Path(apply[-1]), time.monotonic() + 60
    while not (plan.exists() and plan.stat().st_size) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert "dismisses 1 pair" in " ".join(run(*apply).output.split())
    assert api.load(apply[1]).find("ship").former_names == ("deploy-aws", "deploy-gcp")
