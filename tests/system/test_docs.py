import json
import re
import tomllib
from pathlib import Path

import pytest

from alertd.cli import COMMANDS
from alertd.config import model

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_every_command_is_in_the_manual_and_has_help(cli):
    for command in COMMANDS:
        assert re.search(rf"`alertd {command}\b", text("commands.md")), command
        assert "Usage:" in cli(command, "--help").stdout


def test_every_config_key_is_in_the_manual():
    sections = [one for one in vars(model).values() if isinstance(one, type) and issubclass(one, model.Table)]
    keys = {key for section in sections for key in section.model_fields}
    assert {"keep", "junk_folder", "mail_votes"} <= keys
    assert [key for key in keys if not re.search(rf"`(\[|\w+\.)?{key}[`\].]", text("configuration.md"))] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings], anchor


def test_the_manuals_first_config_and_its_python_example_work(write_config, tmp_path, monkeypatch, capsys):
    config = re.search(r"```toml\n(.*?)```", text("configuration.md"), re.DOTALL)[1]
    assert tomllib.loads(config).keys() == {"sources", "users"}
    write_config(config + '[users.ana.topics.gold]\nquery = "gold"\n[sources.wire]')
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", text("commands.md"), re.DOTALL)[1], {})
    assert capsys.readouterr().out == "ana gold alert 1.0\n"


def test_the_walk_through_ends_as_it_says(cli, tmp_path):
    page, config = text("first-digest.md"), tmp_path / "config.toml"
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL))
    cli("init")
    cli("run", "--once")
    for row in map(json.loads, cli("alerts", "you/gold", "--json").stdout.splitlines()):
        assert row["title"] in page
        cli("vote", "you/gold", row["item_id"], "no" if "Streaming" in row["title"] else "yes")
    assert cli("watch", '"heat pump" subsidy').stdout.splitlines()[0] in page
    (tmp_path / "wire.xml").write_text(blocks["xml"])
    config.write_text(config.read_text() + blocks["toml"])
    cli("run", "--once")
    rows = map(json.loads, cli("alerts", "--json").stdout.splitlines())
    alerted = {row["url"] for row in rows if row["verdict"] == "alert" and "wire" in row["url"]}
    assert alerted == {"https://wire.example/1", "https://wire.example/3"}
