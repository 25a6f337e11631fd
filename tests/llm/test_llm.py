import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from helpers import run, run_json, write
from skillmerge import api
from skillmerge.errors import SkillmergeError

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LOKI = ("Show me the Loki logs", "loki-logs")
REFUND = ("Refund this order", "refunds")


@contextmanager
def serving(answer):
    """An OpenAI-compatible server on loopback. `answer` gives a reply, or a status and an error."""
    calls = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send(200, {"object": "list", "data": [{"id": "only", "object": "model"}]})

        def do_POST(self):
            call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            calls.append(call | {"key": self.headers["Authorization"]})
            reply = answer(call)
            if isinstance(reply, str):
                self.send(200, {"choices": [{"message": {"role": "assistant", "content": reply}}]})
            else:
                self.send(reply[0], {"error": {"message": reply[1]}})

        def send(self, status, body):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After-Ms", "1")
            with suppress(ConnectionError):  # a client that timed out has gone
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", calls
        finally:
            server.shutdown()


@pytest.fixture(autouse=True)
def no_endpoint_or_answers_yet(monkeypatch, tmp_path):
    for name in ("URL", "MODEL", "KEY"):
        monkeypatch.delenv(f"SKILLMERGE_LLM_{name}", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.setenv("SKILLMERGE_CACHE", str(tmp_path / "cache"))


def asking(shop, file, url, *more):
    return "eval", shop, "--requests", file, "--llm", "--llm-url", url, *more


@pytest.mark.parametrize(
    ("reply", "accuracy", "unreadable"),
    [
        ("loki-logs", 1, 0),
        ("<think>Maybe refunds?</think>I would use `Loki-Logs`.", 1, 0),
        ("splunk-logs, loki-logs", 0, 0),
        ("None. Not even loki-logs.", 0, 0),
        ("loki-logs-pro", 0, 1),
        ('The one that fits is: "Loki logs"', 1, 0),
        ("", 0, 1),
        ("Sorry, I cannot translate that.", 0, 1),
        ("Use **translate**.", 0, 0),
    ],
)
def test_a_reply_is_read_for_whole_names(shop, requests, reply, accuracy, unreadable):
    with serving(lambda call: reply) as (url, _):
        report = run_json(*asking(shop, requests(LOKI), url))
    assert report["strategies"]["flat"]["accuracy"] == accuracy
    assert (report["unreadable_answers"], report["model"]) == (unreadable, "only")


def test_the_model_sees_the_resident_block_and_no_label(shop, requests):
    with serving(lambda call: "none") as (url, calls):
        run(*asking(shop, requests(REFUND), url, "--strategy", "surfaces"))
    system, user = (message["content"] for message in calls[0]["messages"])
    assert "- refunds: Refund a customer's order to their card." in system
    assert "loki" not in system and "Steps for the job" not in system
    assert REFUND[0] in user and "refunds" not in user


def test_requests_are_in_flight_together(shop, requests):
    together = threading.Barrier(3, timeout=20)
    file = requests(*((f"Refund order {n}", "refunds") for n in range(6)))
    with serving(lambda call: f"refunds {together.wait()}") as (url, calls):
        run(*asking(shop, file, url, "--llm-concurrency", 3))
    assert len(calls) == 6


def test_a_busy_server_and_a_refused_temperature_are_tried_again(shop, requests):
    replies = iter([(429, "slow down"), (503, "busy"), (400, "no temperature here"), "loki-logs"])
    with serving(lambda call: next(replies)) as (url, calls):
        report = run_json(*asking(shop, requests(LOKI), url))
    assert report["strategies"]["flat"]["accuracy"] == 1
    assert ["temperature" in call for call in calls] == [True, True, True, False]


def test_a_failed_run_resumes_from_its_cached_answers(shop, requests):
    replies = iter(["loki-logs", (404, "gone"), "refunds", "none", "none"])
    with serving(lambda call: next(replies)) as (url, calls):
        command = asking(shop, requests(LOKI, REFUND), url, "--llm-concurrency", 1)
        assert "refused (404)" in run(*command, code=2).stderr
        for _ in range(2):
            assert run_json(*command)["strategies"]["flat"]["accuracy"] == 1
        assert len(calls) == 3
        assert run_json(*command, "--llm-model", "other")["strategies"]["flat"]["accuracy"] == 0


def test_a_key_goes_only_to_its_own_host_and_is_never_printed(shop, requests, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    with serving(lambda call: (401, "bad key sk-secret")) as (url, calls):
        run(*asking(shop, requests(LOKI), url), code=2)
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        result = run("eval", shop, "--requests", requests(LOKI), "--llm", code=2)
    assert [call["key"] for call in calls] == ["Bearer none", "Bearer sk-secret"]
    assert "sk-secret" not in result.stderr


def test_a_registrys_settings_cannot_name_the_endpoint(shop, requests):
    assert "needs the URL" in run("eval", shop, "--llm", code=2).stderr
    with serving(lambda call: "none") as (url, calls):
        write(shop, {"skillmerge.toml": f'llm-url = "{url}"'})
        run("eval", shop, "--requests", requests(LOKI), "--llm", code=2)
    assert not calls


def test_a_server_that_hangs_or_talks_nonsense_is_an_error(shop, requests):
    released = threading.Event()
    for answer, cause in (
        (lambda call: (200, "hello"), "not in OpenAI's format"),
        (lambda call: str(released.wait(20)), "No answer"),
    ):
        with serving(answer) as (url, _), pytest.raises(SkillmergeError, match=cause):
            endpoint = api.Endpoint(url=url, model="m", retries=0, timeout=1)
            api.evaluate(shop, requests=requests(LOKI), llm=endpoint)
    released.set()


@pytest.mark.llm
def test_a_real_chat_model_picks_skills_and_cases(shop, requests):
    transformers = pytest.importorskip("transformers")
    pytest.importorskip("torch")
    model = transformers.pipeline("text-generation", SMALL_MODEL, dtype="float32")
    replies = []

    def answer(call):
        output = model(call["messages"], max_new_tokens=24, do_sample=False)
        replies.append(output[0]["generated_text"][-1]["content"])
        return replies[-1]

    file = requests(LOKI, REFUND, ("Translate this into French", "translate"))
    with serving(answer) as (url, _):
        merge = ("--merge", "loki-logs,splunk-logs", "--llm-concurrency", 1)
        report = run_json(*asking(shop, file, url, *merge))
    assert len(replies) == 3 + 3 + 1  # before, after, and one choice of case
    assert report["strategies"]["flat"]["unmerged"]["accuracy"] > 0
