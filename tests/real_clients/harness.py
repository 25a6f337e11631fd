"""Running a real client against the mock: no network, no inherited variables, no real home."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from helpers import PROJECT, write
from real_clients import mock_model
from skillmerge.clients.known import CLIENTS

INSTALLED = Path(os.environ.get("SKILLMERGE_TEST_CLIENTS", PROJECT / "build/clients"))
URL = f"http://127.0.0.1:{mock_model.PORT}"
KEY = "dummy"

CODEX_CONFIG = f"""
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
model_providers.mock = {{ name = "mock", base_url = "{URL}/v1", env_key = "MOCK_KEY" }}
"""
GEMINI_SETTINGS = {
    "general": {"enableAutoUpdate": False},
    "privacy": {"usageStatisticsEnabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
}
OPENCODE_PROVIDER = {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": f"{URL}/v1", "apiKey": KEY},
    "models": {"model": {}},
}
VARIABLES = {
    "claude": {
        "ANTHROPIC_BASE_URL": URL,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    },
    "codex": {"MOCK_KEY": KEY},
    "copilot": {
        "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1",
        "COPILOT_PROVIDER_API_KEY": KEY,
        "COPILOT_MODEL": "gpt-4.1",
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
    },
    "gemini": {
        "GOOGLE_GEMINI_BASE_URL": URL,
        "GEMINI_API_KEY": KEY,
        "GEMINI_MODEL": "gemini-2.5-pro",
    },
    "opencode": {
        "OPENCODE_CONFIG_CONTENT": json.dumps(
            {"model": "mock/model", "provider": {"mock": OPENCODE_PROVIDER}}
        ),
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "npm_config_offline": "true",
    },
}
HEADLESS = {"codex": ["exec", "--skip-git-repo-check"], "opencode": ["run"]}


@dataclass(frozen=True)
class Run:
    requests: list
    output: str

    def text(self, turn=-1):
        """Every string in one request, which by default is the last and so holds all turns."""
        assert self.requests, self.output
        return "\n".join(_strings(self.requests[turn]))

    def tools(self, turn=-1):
        return mock_model.tool_names(self.requests[turn])


def install():
    missing = [name for name in ("npm", "unshare", "ip", "rg") if not shutil.which(name)]
    assert not missing, "These tests need Node, util-linux, iproute2 and, for opencode, ripgrep."
    pinned = {client.package: client.version for client in CLIENTS.values()}
    manifests = {name: INSTALLED / "node_modules" / name / "package.json" for name in pinned}
    present = {n: json.loads(m.read_text())["version"] for n, m in manifests.items() if m.exists()}
    if present != pinned:
        INSTALLED.mkdir(parents=True, exist_ok=True)
        packages = [f"{name}@{version}" for name, version in pinned.items()]
        subprocess.run(["npm", "install", "--prefix", INSTALLED, *packages], check=True)


def run_client(id, project, prompt="Hello.", calls=(), options=()):
    """`calls` are what the model does in turn: the end of a tool's name, and its arguments."""
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        trust = f'projects.{json.dumps(str(project))}.trust_level = "trusted"\n'
        write(home, {".codex/config.toml": CODEX_CONFIG + trust})
        write(home, {".gemini/settings.json": json.dumps(GEMINI_SETTINGS)})
        program = INSTALLED / "node_modules/.bin" / id
        environment = {
            "HOME": str(home),
            "XDG_CACHE_HOME": str(INSTALLED / "cache"),  # Copilot unpacks itself there, slowly
            "PATH": f"{Path(shutil.which('node')).parent}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
        }
        job = {
            "command": [str(program), *HEADLESS.get(id, ["-p"]), prompt, *map(str, options)],
            "project": str(project),
            "environment": environment | VARIABLES[id],
            "calls": list(calls),
        }
        file = home / "job.json"
        file.write_text(json.dumps(job))
        isolated = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]
        subprocess.run(
            [*isolated, sys.executable, "-I", mock_model.__file__, file],
            env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"},
            check=True,
        )
        return Run(*json.loads(file.read_text()))


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
