"""`ipse mcp`."""

from importlib.util import find_spec

import click

from ipse.cli import options
from ipse.errors import IpseError
from ipse.speaker import User


@click.command()
@options.soul
@options.user
@options.scope
def mcp(source: str, home: str | None, user: User, scope: str | None) -> None:
    """Serve SOUL's persona and one user's memory to an MCP client, over stdio."""
    if find_spec("mcp") is None:
        raise IpseError("The MCP server needs the mcp package; run: pip install 'ipse[mcp]'")
    from ipse.integrations import mcp_server

    with options.open_agent(source, home) as agent:
        mcp_server.build(agent, user=user, scope=scope).run()
