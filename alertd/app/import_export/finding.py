"""Finds what there is to follow at an address that the operator has typed."""

from alertd.app.import_export.adding import web_address
from alertd.config.selectors import parse_select
from alertd.config.values import explaining_validation
from alertd.polling.discovery import Discovered, discover, read_page
from alertd.workspace.workspace import Workspace


def find_sources(workspace: Workspace, url: str, selector: str | None = None, feeds: bool = True) -> list[Discovered]:
    """Returns the address's feeds with the main one first, or the page as a given or a proposed selector reads it."""
    url = web_address(url)
    if selector is None:
        return discover(workspace, url, feeds=feeds)
    with explaining_validation():
        select = parse_select({"item": selector}, "page")
    return [read_page(workspace, url, select)]
