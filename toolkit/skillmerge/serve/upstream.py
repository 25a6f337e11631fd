"""The server that calls are passed on to. It is started on the first, and again if it dies."""

import logging
from collections.abc import Awaitable, Callable
from typing import Any

import anyio
from anyio.abc import TaskGroup, TaskStatus
from mcp import Client, MCPError, types
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from skillmerge.errors import SkillmergeError
from skillmerge.registry.tools.address import server_label
from skillmerge.registry.tools.live import client_for, failure

Report = Callable[[float, float | None, str | None], Awaitable[None]]


class Upstream:
    def __init__(self, source: str, timeout: float, tasks: TaskGroup) -> None:
        self._source, self._timeout, self._tasks = source, timeout, tasks
        self._connecting = anyio.Lock()
        self._connection: tuple[Client, anyio.Event] | None = None  # the event is set to end it

    async def call(
        self, name: str, arguments: dict[str, Any], report: Report
    ) -> types.CallToolResult:
        """Never retried: the tool may have run before the server went away."""
        ended = None
        try:
            with anyio.fail_after(self._timeout) as limit:

                async def progress(
                    progress: float, total: float | None, message: str | None
                ) -> None:
                    limit.deadline = anyio.current_time() + self._timeout
                    await report(progress, total, message)

                client, ended = await self._connected()
                return await client.call_tool(name, arguments, progress_callback=progress)
        except Exception as error:
            gone = isinstance(error, ConnectionClosedError | SessionNotFoundError)
            if ended and isinstance(error, MCPError) and not gone:
                raise SkillmergeError(f"The upstream server refused {name}: {error}") from error
            if ended and not isinstance(error, TimeoutError):
                ended.set()
            explained = failure(self._source, error, self._timeout)
            logging.getLogger("skillmerge").warning("%s", explained)
            # The command line is not for the model to read: it may hold a key.
            cause = explained.cause.replace(server_label(self._source), "upstream")
            remedy = "The call may have been carried out." if ended else "The call was not made."
            raise SkillmergeError(f"{name} failed upstream. {cause}", remedy=remedy) from error

    async def _connected(self) -> tuple[Client, anyio.Event]:
        async with self._connecting:
            if self._connection is None or self._connection[1].is_set():
                ended = anyio.Event()
                self._connection = await self._tasks.start(self._hold, ended), ended
            return self._connection

    async def _hold(self, ended: anyio.Event, *, task_status: TaskStatus[Client]) -> None:
        """A client must be opened and closed in one task, and outlive the call that needed it."""
        started = False
        try:
            async with client_for(self._source, validate_tool_results=False) as client:
                task_status.started(client)
                started = True
                await ended.wait()
        except Exception:
            if not started:
                raise  # after that, each call that it broke reports it
        finally:
            ended.set()
