"""Defines the `alertd` command. It exits with 1 if something failed, and with 2 for a wrong config or usage."""

import atexit
import errno
import gc
import io
import os
import re
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from alertd.base.errors import AlertdError, ConfigError, QueryError, UsageError
from alertd.base.logs import set_up_logging
from alertd.base.runtime import start_quickly
from alertd.cli.output import warn

# Each command's module, which is imported only when the command is needed.
COMMANDS = {
    "init": "setup",
    "check": "setup",
    "run": "running",
    "status": "status",
    "poll": "polling",
    "ingest": "polling",
    "send": "sending",
    "items": "records",
    "alerts": "alerts",
    "vote": "records",
    "teach": "teaching",
    "examples": "teaching",
    "preview": "reading",
    "why": "reading",
    "login": "reading",
    "watch": "watching",
    "services": "watching",
    "add": "import_export",
    "import": "import_export",
    "export": "import_export",
    "backup": "upkeep",
    "forget": "upkeep",
    "evaluate": "workbench",
    "tune": "workbench",
    "suggest": "workbench",
    "worker": "worker",
}


class Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # A path may hold any bytes, but names and queries are stored as UTF-8.
        for argument in args:
            if re.search("[\ud800-\udfff]", argument) and not os.path.lexists(argument):
                ctx.fail(f"the argument {click.format_filename(argument)} is not UTF-8 text")
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        members = vars(import_module(f"alertd.cli.{COMMANDS[cmd_name]}")).values()
        return next(member for member in members if isinstance(member, click.Command) and member.name == cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except AlertdError as error:
            warn(str(error), lines=True)
            ctx.exit(2 if isinstance(error, ConfigError | UsageError | QueryError) else 1)
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
            warn("the disk is full, so the output is incomplete")
            ctx.exit(1)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.option(
    "--config",
    type=click.Path(path_type=Path),
    default="config.toml",
    envvar="ALERTD_CONFIG",
    help="The config file.  [default: $ALERTD_CONFIG or ./config.toml]",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines; it may also follow the command.")
@click.option("--verbose", "-v", is_flag=True, help="Log each step.")
@click.version_option(package_name="alertd")
@click.pass_context
def main(ctx: click.Context, config: Path, as_json: bool, verbose: bool) -> None:
    """Alerts on feeds and mail that learn from your votes."""
    long_running = ctx.invoked_subcommand in ("run", "worker")
    if not long_running:
        start_quickly()
    atexit.register(gc.freeze)  # searching a heap that is about to go is a tenth of a short command's time
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a title may hold what the terminal's charset lacks
    set_up_logging("DEBUG" if verbose else "INFO" if long_running else "WARNING")
