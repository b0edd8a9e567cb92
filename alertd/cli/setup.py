"""Defines the commands `init` and `check`."""

import sys
from dataclasses import asdict
from itertools import chain

import click

from alertd.app.starter import write_starter
from alertd.base.wording import counted
from alertd.cli.common import config_path, json_option, open_app
from alertd.cli.output import clean, print_json, warn

_MARKS = {True: click.style("ok    ", fg="green"), False: click.style("FAILED", fg="red"), None: "later "}


@click.command()
@json_option
def init(as_json: bool) -> None:
    """Write a starter config and sample feeds."""
    path = config_path()
    samples = write_starter(path)
    if as_json:
        print_json([{"config": str(path)}])
    else:
        click.echo(f"Wrote {path} and the sample feeds in {samples}. Start with `alertd run`.")


@click.command()
@click.option("--online", is_flag=True, help="Also try each source, mail delivery and the public URL.")
@json_option
def check(online: bool, as_json: bool) -> None:
    """Validate the config, its queries and its secrets."""
    from alertd.app import check as checks
    from alertd.config.loading import load_config

    config = load_config(config_path())
    config.check_queries()
    checks.check_secrets(config)
    for warning in checks.warnings(config):
        warn(f"warning: {warning}")
    sizes = len(config.settings.sources), len(config.settings.users), len(list(config.topics()))
    summary = ", ".join(map(counted, sizes, ("source", "user", "topic")))
    failed, errors = False, checks.sharing_errors(config)
    offline = *(errors or [checks.Finding("config", True, summary)]), *checks.faults(config)
    for finding in chain(offline, checks.try_online(open_app()) if online else ()):
        failed |= finding.ok is False
        if as_json:
            print_json([asdict(finding)])
        else:
            click.echo(f"{_MARKS[finding.ok]} {clean(finding.subject)}: {clean(finding.detail)}")
    sys.exit(2 if errors else int(failed))
