"""Builds the server from the tools."""

import functools
import inspect
import logging
from collections.abc import Callable
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from feedweir import __version__
from feedweir.client import Client
from feedweir.errors import FeedweirError
from feedweir.mcp.results import NOTICE, Result
from feedweir.mcp.tools import Tools

log = logging.getLogger(__name__)

_INSTRUCTIONS = (
    "feedweir follows feeds and stores their entries. A story groups different publishers' entries about one event, "
    f"and a watch is a standing query that alerts its owner. {NOTICE}"
)
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
_FETCHES = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=True)
_REMOVES = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)

Tool = Callable[..., Result]


def build_server(client: Client, *, allow_changes: bool = False) -> MCPServer:
    """Return a server for the client's store or stack. Without `allow_changes`, the tools that change it are absent."""
    server = MCPServer("feedweir", instructions=_INSTRUCTIONS, version=__version__, log_level=None)
    tools = Tools(client)

    def offer(annotations: ToolAnnotations, *offered: Tool) -> None:
        for tool in offered:
            server.add_tool(_as_called(client, tool), description=inspect.getdoc(tool), annotations=annotations)

    offer(_READS, tools.search, tools.read_entry, tools.list_stories, tools.read_story)
    offer(_READS, tools.list_feeds, tools.list_watches)
    if allow_changes:
        offer(_FETCHES, tools.add_feed)
        offer(_ADDS, tools.resume_feed, tools.add_watch)
        offer(_REMOVES, tools.pause_feed, tools.remove_watch)
    return server


def _as_called(client: Client, tool: Tool) -> Tool:
    """Have a tool go by the latest settings and blocks, and explain its errors.

    feedweir's messages, which are masked, are passed to the assistant. The SDK withholds any other exception's.
    """

    @functools.wraps(tool)
    def call(**arguments: Any) -> Result:
        try:
            client.config.refresh()
            return tool(**arguments)
        except FeedweirError as problem:
            raise ToolError(str(problem)) from None
        except Exception:
            log.exception("the tool %s failed", tool.__name__)
            raise

    return call
