"""`ipse serve`."""

import os
import signal
import socket
from contextlib import ExitStack, closing
from typing import Any

import click
import uvicorn

from ipse.agent.guard_policy import named_policy
from ipse.agent.job_queue import adopt_orphans
from ipse.cli import options, server_options, terminal
from ipse.errors import InputError
from ipse.fidelity.gateway import config as gateways
from ipse.fidelity.gateway.gateway import summary
from ipse.reflection.nightly import nightly
from ipse.server import logs
from ipse.server import settings as server_settings
from ipse.server.app import create_app
from ipse.server.proxy import Proxy
from ipse.server.served import ServedAgents
from ipse.server.settings import ServerSettings
from ipse.soul import Soul


@click.command()
@click.argument("souls", metavar="SOUL...", nargs=-1)
@server_options.settings_file
@options.home
@options.model
@click.option("--host", metavar="ADDRESS", help="Any but 127.0.0.1, the default, needs a key.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="8741 by default.")
@click.option("--single-user/--many-users", default=None, help="Is every request the owner's?")
@click.option("--policy", metavar="FILE", help="The guard's policy, or `none` for no guard.")
@click.option(
    "--gateway", metavar="PRESET|FILE", help="Gate tools by fidelity: low-stakes or regulated."
)
@click.option(
    "--allow-origin", "allow_origins", multiple=True, metavar="URL", help="A page that may call."
)
@click.option("--log-format", type=click.Choice(["text", "json"]), help="json logs each request.")
@options.drift
def serve(config: str | None, **flags: Any) -> None:
    """Serve each SOUL at /souls/NAME/v1, and the first at /v1. A SOUL may be a folder of cards.

    The dashboard is at /, and /openapi.json describes the JSON API.
    """
    settings = server_settings.read(config, flags)
    if not settings.souls:
        raise click.UsageError("Name a SOUL, here or as `souls` in the settings file.")
    if settings.log_format == "json":
        logs.as_json()
    guard = named_policy(settings.policy)
    gated = None if settings.gateway is None else gateways.read(settings.gateway)
    with ExitStack() as stack:
        agents = [
            stack.enter_context(closing(agent))
            for source in settings.souls
            for agent in server_options.agents_at(source, settings)
        ]
        checks = server_options.request_checks(settings, agents[0].db)
        listener = stack.enter_context(_listen(settings.host, settings.port))
        proxy = Proxy(ServedAgents(agents), checks, guard, settings.single_user)
        for member in proxy.souls.agents:
            if gated:
                member.gateway = stack.enter_context(gateways.for_proxy(Soul(member.agent), gated))
        proxy.souls.agents[0].target()
        agents[0].embedder.embed(["ready"])
        app = create_app(proxy)
        _announce(proxy, settings, listener.getsockname()[1])
        with nightly(agents), adopt_orphans([agent.jobs for agent in agents]):
            _run(app, listener, settings)


def _announce(proxy: Proxy, settings: ServerSettings, port: int) -> None:
    agents, host = proxy.souls.agents, settings.host
    origin = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    hints = [
        *(f"Gateway for {m.name}: {summary(m.gateway)}." for m in agents if m.gateway),
        f"Serving {', '.join(member.name for member in agents)}. Dashboard: {origin}/",
        "Every request is the owner's."
        if settings.single_user
        else "A request that names no user is remembered within its conversation only.",
    ]
    for member in agents:
        if unchecked := member.agent.check_task_model():
            hints.append(f"{member.name}: {unchecked}" if agents[1:] else unchecked)
    if not agents[0].window(None):
        hints.append("The model's window is unknown: give --context-window for compaction.")
    for hint in hints:
        if settings.log_format == "json":
            logs.note(hint)
        else:
            terminal.hint(hint)
    terminal.show(f"Base URL: {origin}/v1")


def _run(app: Any, listener: socket.socket, settings: ServerSettings) -> None:
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=settings.shutdown_seconds,
        log_config=None if settings.log_format == "json" else uvicorn.config.LOGGING_CONFIG,
    )
    server = uvicorn.Server(config)
    # Once it has drained, uvicorn raises the signal again. By default that would end the process
    # before the souls are closed, and with it their learning and the wipe of what was erased.
    before = signal.signal(signal.SIGTERM, lambda *_: setattr(server, "should_exit", True))
    try:
        server.run([listener])
    finally:
        signal.signal(signal.SIGTERM, before)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise InputError(f"Cannot listen on {host}:{port} ({cause}); choose another.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
