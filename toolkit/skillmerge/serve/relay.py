"""Carrying all that is not a tool between the client and the upstream server."""

import logging
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import anyio
from anyio.abc import TaskGroup
from mcp import Client, MCPError, types
from mcp.server import ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus
from mcp.shared import subscriptions as events
from pydantic import ValidationError

from skillmerge.errors import SkillmergeError
from skillmerge.registry.tools.live import list_definitions
from skillmerge.serve.upstream import Json, Upstream, shakes_hands

Context = ServerRequestContext[Any]

RELAYED = (
    *("prompts/list", "prompts/get", "completion/complete", "logging/setLevel"),
    *("resources/list", "resources/templates/list", "resources/read"),
    *("resources/subscribe", "resources/unsubscribe"),
)

_log = logging.getLogger("skillmerge")
_OFFERS = ("prompts", "resources", "logging", "completions")
_QUESTIONS: dict[str, tuple[str, Any, Any]] = {  # by capability: the callback, and what it sends
    "roots": ("list_roots_callback", types.ListRootsRequest, types.ListRootsResult),
    "elicitation": ("elicitation_callback", types.ElicitRequest, types.ElicitResult),
    "sampling": (
        "sampling_callback",
        types.CreateMessageRequest,
        types.CreateMessageResultWithTools,
    ),
}
_CHANGES: dict[Any, Any] = {
    events.ToolsListChanged(): types.ToolListChangedNotification(),
    events.PromptsListChanged(): types.PromptListChangedNotification(),
    events.ResourcesListChanged(): types.ResourceListChangedNotification(),
}
# These describe one connection, so each side has its own.
_ENVELOPE = ("protocolVersion", "clientInfo", "clientCapabilities")
_OWN_META = ("progressToken", *(f"io.modelcontextprotocol/{key}" for key in _ENVELOPE))


class Relay:
    """`follow` is given the upstream's tools as it connects, and whenever they change."""

    def __init__(
        self,
        source: str | None,
        timeout: float,
        tasks: TaskGroup,
        follow: Callable[[list[Json]], Awaitable[None]],
    ) -> None:
        self.changes = InMemorySubscriptionBus()
        self.upstream = Upstream(source, timeout, tasks, self._attend) if source else None
        self._tasks, self._follow = tasks, follow
        self._session: ServerSession | None = None
        self._ready = anyio.Event()  # the client may be spoken to
        self._one_listing = anyio.Lock()
        self._client: Client | None = None  # the upstream's, as last connected

    def meet(
        self, client: Mapping[str, Any], capabilities: Mapping[str, Any], shakes: bool
    ) -> None:
        """The upstream is told of the real client, and offered just what that one offers."""
        if self.upstream is None:
            return
        offered = types.ClientCapabilities.model_validate(capabilities)
        self.upstream.options = {
            "mode": "legacy" if shakes else "auto",
            "client_info": types.Implementation.model_validate(client) if client else None,
            "message_handler": self._hear,
            "sampling_capabilities": offered.sampling,
            "elicitation_capabilities": offered.elicitation,
        } | {
            callback: partial(self._ask_client, request, result)
            for name, (callback, request, result) in _QUESTIONS.items()
            if name in capabilities
        }

    def heard_from(self, session: ServerSession) -> None:
        self._session = session
        self._ready.set()

    async def introduction(self, ours: Json) -> Json:
        """Our answer to a client's first request, with the upstream's instructions and offers."""
        offers, told = {}, {}
        if self.upstream:
            with suppress(SkillmergeError):  # it is logged, and each call tries again
                client = await self.upstream.client()
                offers = client.server_capabilities.model_dump(by_alias=True, exclude_none=True)
                told = {"instructions": client.instructions} if client.instructions else {}
        if lost := [name for name in offers if name not in (*_OFFERS, "tools") and offers[name]]:
            _log.warning("These offers of the upstream are not passed on: %s.", ", ".join(lost))
        relayed = {name: offers[name] for name in _OFFERS if name in offers}
        return ours | told | {"capabilities": {"tools": {"listChanged": True}, **relayed}}

    async def forward(self, context: Context, **changed: Any) -> Json:
        """The upstream's answer to the client's request, with these parameters changed."""
        assert self.upstream is not None
        params = {**(context.params or {}), **changed}
        meta = {k: v for k, v in (params.pop("_meta", None) or {}).items() if k not in _OWN_META}
        params |= {"_meta": meta} if meta else {}
        result = await self.upstream.request(
            context.method, params, context.session.report_progress
        )
        if result.get("resultType") == "input_required" and shakes_hands(context.protocol_version):
            cause = "The upstream server asks for input, in a way that this client lacks"
            raise SkillmergeError(cause, remedy="Upgrade the client.")
        if not shakes_hands(context.protocol_version):
            result = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"} | result
        return result

    async def pass_on(self, context: Context, params: Any) -> Json:
        try:
            return await self.forward(context)
        except SkillmergeError as error:
            raise MCPError(code=types.INTERNAL_ERROR, message=error.advice) from error

    async def roots_changed(self, context: Context, params: Any) -> None:
        with suppress(RuntimeError):  # it has gone, and its successor will ask anyway
            if self._client:
                await self._client.session.send_notification(types.RootsListChangedNotification())

    async def announce(self, change: events.ServerEvent) -> None:
        await self.changes.publish(change)
        if self._session and shakes_hands(self._session.protocol_version):
            await self._session.send_notification(_CHANGES[change])

    async def _ask_client(self, request: Any, result: Any, context: Any, params: Any = None) -> Any:
        assert self.upstream is not None
        async with self.upstream.waiting_for_client():
            await self._ready.wait()
            assert self._session is not None
            try:
                return await self._session.send_request(request(params=params), result)
            except MCPError as error:
                _log.warning("The client did not answer the upstream's question: %s", error)
                return error.error

    async def _hear(self, message: Any) -> None:
        if isinstance(message, Exception):
            _log.warning("The upstream server wrote something that is not MCP.")
        elif isinstance(message, types.ToolListChangedNotification):
            self._tasks.start_soon(self._list_again)
        elif not isinstance(message, types.ProgressNotification):  # which goes with its request
            await self._ready.wait()
            assert self._session is not None
            change = next((c for c, sent in _CHANGES.items() if type(sent) is type(message)), None)
            await (self.announce(change) if change else self._session.send_notification(message))

    async def _attend(self, client: Client) -> None:
        self._client = client
        self._tasks.start_soon(self._list_again)
        if shakes_hands(client.protocol_version):
            return
        try:  # without the handshake, changes come only to those who ask
            async with client.listen(
                tools_list_changed=True, prompts_list_changed=True, resources_list_changed=True
            ) as changes:
                async for change in changes:
                    is_of_tools = isinstance(change, events.ToolsListChanged)
                    await (self._list_again() if is_of_tools else self.announce(change))
        except Exception as error:
            _log.info("The upstream server no longer reports changes: %s", type(error).__name__)

    async def _list_again(self) -> None:
        try:
            async with self._one_listing:
                if self._client:
                    await self._follow(await list_definitions(self._client))
        except (SkillmergeError, MCPError, ValidationError, RuntimeError) as error:
            _log.warning("The upstream's tools could not be listed: %s", type(error).__name__)
