"""Checks the ways out without sending anything."""

from contextlib import closing

from alertd.base.errors import ConfigError, DeliveryError
from alertd.delivery.digest.rendering import templates_in
from alertd.delivery.send.channels import channels_of, open_channel
from alertd.delivery.send.dispatch import MAILDIR
from alertd.delivery.send.smtp import Smtp
from alertd.workspace.workspace import Workspace


def probe(workspace: Workspace) -> str:
    roster = workspace.roster
    problems = sorted(templates_in(roster.settings.templates).check())
    for user in roster.users.values():
        for channel in channels_of(roster, user, workspace.key).values():
            try:
                open_channel(channel)
            except ConfigError as error:
                problems.append(f"{user.name}: {error}")
    found = f"no SMTP server is set; digests go to the Maildir {workspace.directory / MAILDIR}"
    if settings := roster.settings.smtp:
        with closing(Smtp(settings)) as smtp:
            found = f"{smtp.where} answers" + (" and accepts the login" if settings.username else "")
            try:
                smtp.connect()
            except DeliveryError as error:
                problems.insert(0, str(error))
    if problems:
        raise DeliveryError("; ".join(problems))
    return found
