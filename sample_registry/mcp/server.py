"""Acme's support desk as an MCP server, over made-up data held in memory."""

from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

mcp = MCPServer("acme-desk")

Record = dict[str, Any]

READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
APPENDS = ToolAnnotations(destructive_hint=False, open_world_hint=False)
OVERWRITES = ToolAnnotations(idempotent_hint=True, open_world_hint=False)

CUSTOMERS: dict[str, Record] = {
    "C-1": {"email": "buyer01@example.com", "country": "DE"},
    "C-2": {"email": "buyer02@example.com", "country": "FR"},
    "C-3": {"email": "buyer03@example.com", "country": "DE"},
}
ORDERS: dict[str, Record] = {
    "O-1001": {"customer": "C-1", "item": "desk lamp", "status": "shipped", "cents": 4900},
    "O-1002": {"customer": "C-2", "item": "wool rug", "status": "paid", "cents": 18000},
    "O-1003": {"customer": "C-1", "item": "floor lamp", "status": "delivered", "cents": 9500},
    "O-1004": {"customer": "C-3", "item": "teapot", "status": "paid", "cents": 2400},
}
TICKETS: dict[str, Record] = {
    "T-501": {"customer": "C-1", "subject": "Lamp arrived cracked", "status": "open"},
    "T-502": {"customer": "C-2", "subject": "Wrong address on rug", "status": "open"},
    "T-503": {"customer": "C-3", "subject": "Invoice for teapot", "status": "resolved"},
}
ADDRESSES = {order_id: f"{n} Example Street" for n, order_id in enumerate(ORDERS, 1)}
SCANS = {"O-1001": ["collected", "at depot"], "O-1003": ["collected", "delivered"]}
STOCK = {"desk lamp": 12, "floor lamp": 0, "wool rug": 3, "teapot": 40}
POLICIES = {
    "returns": "Buyers may return an item within 30 days of delivery.",
    "damage": "Ask for a photo, then offer a replacement or money back.",
    "goodwill": "An agent may give up to 20 EUR without approval.",
}
PER_EURO = {"EUR": 1.0, "GBP": 0.85, "PLN": 4.3, "SEK": 11.2}
NOTES: dict[str, list[str]] = {}
REFUNDED: dict[str, int] = {}


def lookup(table: dict[str, Any], key: str) -> Any:
    if key not in table:
        raise ToolError(f"{key!r} not found; choose from {', '.join(table)}")
    return table[key]


def matching(table: dict[str, Record], query: str, **filters: str | None) -> list[Record]:
    rows = [{"id": key, **row} for key, row in table.items()]
    return [
        row
        for row in rows
        if any(query.lower() in str(value).lower() for value in row.values())
        and all(wanted in (None, row[field]) for field, wanted in filters.items())
    ]


@mcp.tool(annotations=READS)
def whoami() -> Record:
    """Return the signed-in agent's team, language and approval limit."""
    return {"team": "@acme/support", "language": "en", "approval_limit_cents": 20000}


@mcp.tool(annotations=READS)
def list_queue() -> list[str]:
    """List the work waiting for the agent, longest wait first."""
    return [key for key, ticket in TICKETS.items() if ticket["status"] == "open"]


@mcp.tool(annotations=READS)
def read_policy(topic: str) -> str:
    """Quote the company's rule on returns, damage or goodwill."""
    return lookup(POLICIES, topic)


@mcp.tool(annotations=READS)
async def search_orders(
    query: Annotated[str, Field(description="Text to look for, such as an item or an id")],
    ctx: Context,
    status: str | None = None,
    limit: int = 10,
) -> list[Record]:
    """Search orders by keyword and return the matching records. Can filter by status."""
    found = matching(ORDERS, query, status=status)
    await ctx.report_progress(len(ORDERS), len(ORDERS))
    return found[:limit]


@mcp.tool(annotations=READS)
def search_customers(
    query: Annotated[str, Field(description="Text to look for, such as an email address")],
    country: Annotated[str | None, Field(description="Two-letter country code")] = None,
    limit: int = 10,
) -> list[Record]:
    """Search customers by keyword or email and return the records that match."""
    return matching(CUSTOMERS, query, country=country)[:limit]


@mcp.tool(annotations=READS)
async def search_tickets(query: str, status: str | None = "open", limit: int = 5) -> list[Record]:
    """Search support tickets by keyword. Returns matching records, open ones by default."""
    return matching(TICKETS, query, status=status)[:limit]


@mcp.tool(annotations=APPENDS)
def add_order_note(
    order_id: str, text: Annotated[str, Field(description="What the note says")]
) -> list[str]:
    """Add an internal note to an order. Only staff can see the note."""
    lookup(ORDERS, order_id)
    NOTES.setdefault(order_id, []).append(text)
    return NOTES[order_id]


@mcp.tool(annotations=APPENDS)
def add_ticket_note(ticket_id: str, text: str, pinned: bool = False) -> list[str]:
    """Add an internal note to a ticket, visible to staff only. A pinned note comes first."""
    lookup(TICKETS, ticket_id)
    notes = NOTES.setdefault(ticket_id, [])
    notes.insert(0 if pinned else len(notes), text)
    return notes


@mcp.tool(annotations=OVERWRITES)
def resolve_ticket(ticket_id: str) -> Record:
    """Mark a support ticket as resolved."""
    ticket = lookup(TICKETS, ticket_id)
    ticket["status"] = "resolved"
    return ticket


@mcp.tool(annotations=OVERWRITES)
def unresolve_ticket(ticket_id: str) -> Record:
    """Mark a resolved support ticket as open again."""
    ticket = lookup(TICKETS, ticket_id)
    ticket["status"] = "open"
    return ticket


@mcp.tool(annotations=READS)
def get_shipping_address(order_id: str) -> str:
    """Get the shipping address of an order."""
    return lookup(ADDRESSES, order_id)


@mcp.tool(annotations=OVERWRITES)
def set_shipping_address(order_id: str, address: str) -> str:
    """Set the shipping address of an order that has not shipped yet."""
    if lookup(ORDERS, order_id)["status"] != "paid":
        raise ToolError(f"{order_id} has already left the warehouse")
    ADDRESSES[order_id] = address
    return address


@mcp.tool(annotations=READS)
def track_parcel(order_id: str) -> list[str]:
    """Show where a parcel is, as the carrier's scans from first to latest."""
    lookup(ORDERS, order_id)
    return SCANS.get(order_id, [])


@mcp.tool(annotations=ToolAnnotations(destructive_hint=True, open_world_hint=False))
def issue_refund(
    order_id: str, cents: Annotated[int, Field(gt=0, description="Amount in euro cents")]
) -> Record:
    """Pay money back to the buyer's card, in full or in part. This cannot be undone."""
    left = lookup(ORDERS, order_id)["cents"] - REFUNDED.get(order_id, 0)
    if cents > left:
        raise ToolError(f"only {left} cents of {order_id} are left to refund")
    REFUNDED[order_id] = REFUNDED.get(order_id, 0) + cents
    return {"refunded_cents": cents, "remaining_cents": left - cents}


@mcp.tool(annotations=READS)
def check_stock(item: str) -> int:
    """Count the units of an item that the warehouse has available."""
    return lookup(STOCK, item)


@mcp.tool(annotations=READS)
def convert_currency(amount: float, source: str, target: str = "EUR") -> float:
    """Convert an amount between EUR, GBP, PLN and SEK at the desk's fixed rates."""
    return round(amount / lookup(PER_EURO, source) * lookup(PER_EURO, target), 2)


if __name__ == "__main__":
    mcp.run()
