"""`upswell run`, and the commands of the engineer who runs it."""

import os
import signal
import sys
import threading

import typer

from upswell.cli import backup, mute, notify, rejects
from upswell.cli.options import DEFAULT_STATE, Config, State

_SIGNALS = (signal.SIGTERM, signal.SIGINT)


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel="Run the monitor")(run)
    for name, group in (("mute", mute), ("notify", notify), ("rejects", rejects)):
        app.add_typer(group.app, name=name, rich_help_panel="Operate")
    for command in (backup.backup, backup.restore):
        app.command(rich_help_panel="Operate")(command)


def run(state: State = DEFAULT_STATE, config: Config = None) -> None:
    """Read posts and orders from Kafka, send alerts, and serve /metrics, until stopped.

    It carries on from wherever the state stands, after a replay too. Logs are JSON, on standard
    error. Several can share one PostgreSQL.
    """
    for number in _SIGNALS:  # while it starts there is nothing to finish
        signal.signal(number, lambda *_: os._exit(0))
    from upswell.settings import load_settings

    settings = load_settings(config)
    from upswell.daemon.run import run as run_daemon

    def stop_signal() -> threading.Event:
        stopping = threading.Event()
        for number in _SIGNALS:
            signal.signal(number, lambda *_: stopping.set())
        return stopping

    run_daemon(state, settings, stop_signal)
    sys.stderr.flush()
    os._exit(0)  # Python would wait for a recount in progress, which the next start does again
