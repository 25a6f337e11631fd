"""Asking a chat model through an OpenAI-compatible endpoint, with retries and a cache."""

import json
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from hashlib import blake2b
from threading import Event
from typing import Any
from urllib.parse import urlsplit

from skillmerge.embed.cache import VectorCache, cache_folder
from skillmerge.errors import SkillmergeError
from skillmerge.model import Progress
from skillmerge.text import one_line

Prompt = tuple[str, str]
"""A system message and a user message."""

_REMEDIES = {
    400: "If the prompt is too long, use a model with more context, or --strategy retrieve.",
    401: "Set SKILLMERGE_LLM_KEY to a key for this endpoint.",
    403: "Set SKILLMERGE_LLM_KEY to a key for this endpoint.",
    404: "Check --llm-model, and that the URL ends as the server expects, often in /v1.",
    429: "Lower --llm-concurrency and run again; the answers so far are cached.",
}


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    """Always the user's choice: a registry's settings cannot say where its text is sent."""

    url: str
    model: str = ""  # empty takes the endpoint's only model
    key: str = field(default="", repr=False)
    concurrency: int = 4
    retries: int = 4
    timeout: float = 120

    @classmethod
    def from_environment(cls, url: str = "", model: str = "", concurrency: int = 4) -> "Endpoint":
        variables = os.environ
        standard = variables.get("OPENAI_BASE_URL", "")
        url = url or variables.get("SKILLMERGE_LLM_URL") or standard
        if not _is_url(url):
            remedy = "Give --llm-url or SKILLMERGE_LLM_URL, such as http://localhost:8080/v1."
            raise SkillmergeError("--llm needs the URL of an endpoint", remedy=remedy)
        # OPENAI_API_KEY goes only to the host that it was set for.
        meant = urlsplit(url)[:2] == urlsplit(standard or "https://api.openai.com")[:2]
        standard_key = variables.get("OPENAI_API_KEY", "") if meant else ""
        return cls(
            url=url,
            model=model or variables.get("SKILLMERGE_LLM_MODEL", ""),
            key=variables.get("SKILLMERGE_LLM_KEY") or standard_key,
            concurrency=concurrency,
        )

    @property
    def label(self) -> str:
        """The URL without what may be secret."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"


def _is_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


class Chat:
    def __init__(self, endpoint: Endpoint, progress: Progress | None = None) -> None:
        from openai import OpenAI

        self._endpoint = endpoint
        self._progress = progress
        self._cache = VectorCache(cache_folder() / "answers-1.sqlite")
        self._client = OpenAI(
            base_url=endpoint.url,
            api_key=endpoint.key or "none",
            max_retries=endpoint.retries,
            timeout=endpoint.timeout,
        )
        self._sampling: dict[str, Any] = {"temperature": 0}
        self.model = endpoint.model or self._explaining(self._only_model)

    def ask(self, prompts: Sequence[Prompt]) -> list[str]:
        """Each answer is saved as it comes, so a run that fails resumes where it stopped."""
        keys = [self._key(prompt) for prompt in prompts]
        answers = self._cache.read(keys)
        missing = {k: prompt for k, prompt in zip(keys, prompts, strict=True) if k not in answers}
        stopped = Event()

        def answer(key: bytes) -> None:
            if stopped.is_set():
                return
            try:
                text = self._explaining(lambda: self._complete(missing[key]))
            except SkillmergeError:
                stopped.set()
                raise
            answers[key] = text.encode(errors="replace")
            self._cache.write({key: answers[key]})

        with ThreadPoolExecutor(self._endpoint.concurrency) as pool:
            try:
                for done, _ in enumerate(pool.map(answer, missing), 1):
                    if self._progress:
                        self._progress(f"Asking {self.model}", done, len(missing))
            finally:
                stopped.set()
        return [answers[key].decode() for key in keys]

    def _key(self, prompt: Prompt) -> bytes:
        asked = json.dumps([self._endpoint.label, self.model, *prompt])
        return blake2b(asked.encode(), digest_size=16).digest()

    def _complete(self, prompt: Prompt) -> str:
        from openai import BadRequestError

        system, user = (text.encode(errors="replace").decode() for text in prompt)
        sampling = self._sampling
        try:
            reply = self._client.chat.completions.create(
                model=self.model,
                messages=[{"role": "system", "content": system}, {"role": "user", "content": user}],
                **sampling,
            )
        except BadRequestError as error:
            if not (sampling and "temperature" in error.message):
                raise
            self._sampling = {}  # reasoning models refuse one
            return self._complete(prompt)
        return str(reply.choices[0].message.content or "")

    def _only_model(self) -> str:
        models = [model.id for model in self._client.models.list()]
        if len(models) != 1:
            listed = f": {', '.join(models[:8])}" if models else ""
            cause = f"The endpoint lists {len(models)} models{listed}"
            raise SkillmergeError(cause, path=self._endpoint.label, remedy="Give --llm-model.")
        return models[0]

    def _explaining(self, call: Callable[[], str]) -> str:
        from openai import APIConnectionError, APIStatusError

        again = "Check the server and run again; the answers so far are cached."
        try:
            return call()
        except APIStatusError as error:
            said = one_line(error.message)
            cause = f"The endpoint refused ({error.status_code}): {self._without_key(said)[:300]}"
            remedy = _REMEDIES.get(error.status_code, again)
        except APIConnectionError as error:
            cause, remedy = f"No answer after {self._endpoint.retries} retries: {error}", again
        except (AttributeError, LookupError, TypeError, ValueError):
            cause, remedy = "The reply is not in OpenAI's format", _REMEDIES[404]
        raise SkillmergeError(cause, path=self._endpoint.label, remedy=remedy)

    def _without_key(self, text: str) -> str:
        return text.replace(self._endpoint.key, "(key)") if self._endpoint.key else text
