"""Holds what the commands share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from alertd.app.alertd import Alertd

json_option = click.option(
    "--json",
    "as_json",
    is_flag=True,
    callback=lambda ctx, _, given: given or ctx.find_root().params.get("as_json", False),
    help="Print JSON Lines.",
)


def config_path() -> Path:
    return Path(click.get_current_context().find_root().params["config"])


def open_app() -> "Alertd":
    """Opens alertd until the command ends."""
    from alertd.app.alertd import Alertd

    return click.get_current_context().with_resource(Alertd.open(config_path()))
