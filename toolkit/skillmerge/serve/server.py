"""The protocol side of `serve`, for clients with and without the initialize handshake."""

import json
import logging
from importlib.metadata import version
from typing import Any

import anyio
from mcp import stdio_server, types
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic import ValidationError

from skillmerge.errors import SkillmergeError
from skillmerge.model import Skill, Tool
from skillmerge.serve.cases import upstream_call
from skillmerge.serve.listing import Listing
from skillmerge.serve.skills import skill_content
from skillmerge.serve.upstream import Upstream
from skillmerge.tiers.search_tool import DEFAULT_LIMIT, MAX_LIMIT, SEARCH_TOOL

Context = ServerRequestContext[Any]
MAX_QUERY_CHARACTERS = 4000


async def serve_stdio(listing: Listing, upstream: str | None, timeout: float) -> None:
    tools = {name: _as_listed(listing, name) for name in (SEARCH_TOOL.name, *listing.entries)}
    async with anyio.create_task_group() as tasks:
        handlers = _Handlers(
            listing, tools, Upstream(upstream, timeout, tasks) if upstream else None
        )
        server = Server(
            "skillmerge",
            version=version("skillmerge"),
            on_list_tools=handlers.list_tools,
            on_call_tool=handlers.call_tool,
            on_subscriptions_listen=ListenHandler(handlers.changes),
        )
        options = server.create_initialization_options(NotificationOptions(tools_changed=True))
        async with stdio_server() as (reader, writer):
            tasks.start_soon(handlers.warm_up)
            await server.run(reader, writer, options)
        tasks.cancel_scope.cancel()


def _as_listed(listing: Listing, name: str) -> types.Tool:
    try:
        return types.Tool.model_validate(listing.definition(name))
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"In '{name}', {'.'.join(map(str, first['loc']))} is not valid MCP: {first['msg']}"
        raise SkillmergeError(
            cause, path=listing.entries[name].path, remedy="Correct it."
        ) from error


class _Handlers:
    def __init__(
        self, listing: Listing, tools: dict[str, types.Tool], upstream: Upstream | None
    ) -> None:
        self.changes = InMemorySubscriptionBus()
        self._listing, self._tools, self._upstream = listing, tools, upstream
        self._one_search = anyio.CapacityLimiter(1)

    async def warm_up(self) -> None:
        """Build the index while the client connects, so that the first search does not wait."""
        try:
            await anyio.to_thread.run_sync(lambda: self._listing.index, limiter=self._one_search)
        except SkillmergeError as error:
            logging.getLogger("skillmerge").warning("tool_search cannot start: %s", error)

    async def list_tools(
        self, context: Context, params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        names = (SEARCH_TOOL.name, *self._listing.visible)
        return types.ListToolsResult(tools=[self._tools[name] for name in names])

    async def call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            return await self._call(context, params.name, params.arguments or {})
        except SkillmergeError as error:
            return types.CallToolResult(
                content=[types.TextContent(text=error.advice)], is_error=True
            )

    async def _call(
        self, context: Context, name: str, arguments: dict[str, Any]
    ) -> types.CallToolResult:
        listing = self._listing
        if name == SEARCH_TOOL.name:
            return await self._search(context, arguments)
        if name not in listing.visible:
            merged = listing.registry.by_former_name.get(name)
            cause = f"{name} is now a case of {merged.name}" if merged else f"{name} is not listed"
            raise SkillmergeError(cause, remedy=f"Find it with {SEARCH_TOOL.name} first.")
        if isinstance(entry := listing.entries[name], Skill):
            read = (listing.registry, entry, arguments.get("file"))
            return types.CallToolResult(
                content=[await anyio.to_thread.run_sync(skill_content, *read)]
            )
        assert isinstance(entry, Tool)
        former, given = upstream_call(entry, arguments)
        if self._upstream is None:
            remedy = "Start `skillmerge serve` with --upstream."
            raise SkillmergeError(f"There is no server to pass {name} on to", remedy=remedy)
        return await self._upstream.call(former, given, context.session.report_progress)

    async def _search(self, context: Context, arguments: dict[str, Any]) -> types.CallToolResult:
        query, limit = arguments.get("query"), arguments.get("limit")
        if not isinstance(query, str) or not query.strip():
            raise SkillmergeError("The query is missing", remedy="Say what you need to do.")
        limit = DEFAULT_LIMIT if limit is None else limit
        if isinstance(limit, str) and limit.isdecimal():  # as models often send it
            limit = float(limit)
        if isinstance(limit, bool) or not isinstance(limit, int | float) or not limit >= 1:
            raise SkillmergeError("Bad limit", remedy=f"Give a number from 1 to {MAX_LIMIT}.")
        asked = (query[:MAX_QUERY_CHARACTERS], int(min(limit, MAX_LIMIT)))
        names = await anyio.to_thread.run_sync(
            self._listing.search, *asked, limiter=self._one_search
        )
        if not self._listing.visible.keys() >= set(names):
            self._listing.visible |= dict.fromkeys(names)
            await self.changes.publish(ToolsListChanged())
            if context.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS:
                await context.session.send_tool_list_changed()
        # The schemas come along, for a client that is slow to fetch the list again.
        tools = (self._tools[name] for name in names)
        found = {
            "tools": [
                {"name": t.name, "description": t.description, "inputSchema": t.input_schema}
                for t in tools
            ]
        }
        text = json.dumps(found, ensure_ascii=False, separators=(",", ":"))
        return types.CallToolResult(
            content=[types.TextContent(text=text)], structured_content=found
        )
