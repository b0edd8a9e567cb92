"""Defines the commands `watch` and `services`."""

import click

from alertd.cli.common import config_path, json_option, open_app
from alertd.cli.output import clean, print_json, print_table


@click.command()
@click.argument("query")
@click.option("--search", multiple=True, metavar="SERVICE", help="Send the query to this service; may be repeated.")
@click.option("--name", help="The topic's name.  [default: from the query]")
@click.option("--language", metavar="CODE", help="The query's language, such as de.  [default: the user's]")
@click.option("--user", metavar="NAME", help="Whose topic it is.  [default: the only user]")
@json_option
def watch(
    query: str, search: tuple[str, ...], name: str | None, language: str | None, user: str | None, as_json: bool
) -> None:
    """Write a topic into the config.

    It watches your sources, and the search services that you name. `alertd services` lists them.
    """
    from alertd.app import watch as watching
    from alertd.config.searches import translation_for

    app = open_app()
    topic, is_new = watching.watch(app, user, query, search, name, language)
    services = {one: app.roster.settings.service(one) for one in topic.search}
    asked = {one: translation_for(one, service, topic.rule.tree) for one, service in services.items()}
    if as_json:
        searches = {one: translation._asdict() for one, translation in asked.items()}
        print_json([{"user": topic.user.name, "topic": topic.name, "new": is_new, "search": searches}])
        return
    click.echo(clean(f"{'Watching' if is_new else 'Already watching'} {topic.path}: {topic.rule.reading()}"))
    for one, (queries, whole) in asked.items():
        more = f" (and {len(queries) - 1} more)" if queries[1:] else ""
        click.echo(clean(f"{services[one].label} is asked: {queries[0]}{more}"))
        if not whole:
            click.echo("  It cannot take the whole query at once, so a result must match by its own words.")
        if services[one].terms:
            click.echo(clean(f"  {services[one].terms}"))
    if not asked:
        click.echo("It watches your sources. To search the news too, run this again with --search google-news.")
    click.echo("`alertd run` sends its alerts from now on, and `alertd poll` looks at once.")


@click.command("services")
@json_option
def list_services(as_json: bool) -> None:
    """List the search services that a topic can ask."""
    from alertd.config.loading import load_config

    settings = load_config(config_path()).settings
    services = {name: settings.service(name) for name in settings.service_names}
    rows = [{"service": name, "label": one.label, "terms": one.terms} for name, one in services.items()]
    if as_json:
        print_json(rows)
    else:
        print_table(("service", "name", "terms"), (tuple(row.values()) for row in rows))
