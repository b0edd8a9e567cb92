"""The workbench's figures, as JSON Lines.

python benchmarks/workbench.py CORPORA targets       `evaluate` with its defaults, on five corpora
python benchmarks/workbench.py CORPORA classifiers   every classifier with its defaults
python benchmarks/workbench.py CORPORA rankings      every ranking of terms
python benchmarks/workbench.py CORPORA subsets       every scorer and search
python benchmarks/workbench.py CORPORA suggest       what the first suggestion gains on later items
python benchmarks/workbench.py CORPORA tune          what a tuned classifier does to later digests

CORPORA is a folder of labelled corpora, each as NAME.jsonl.gz. The last two replay a stream as filtering.py does.
"""

import argparse
import json
import random
import shutil
import tempfile
import time
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import mean

from click.testing import CliRunner
from filtering import ROUND, Reader, load_stream, new_readers, read_round, write_config

from alertd import Alertd, Item, Matcher
from alertd.app.edit_config import editing
from alertd.base.errors import UsageError
from alertd.cli import main as alertd
from alertd.learning.classifiers.spec import PARAMETERS, WORD_OPTIONS
from alertd.store import items as stored_items
from alertd.workbench.suggest import Adviser, Suggestion
from alertd.workspace.roster import Topic

CORPORA = {"enron1": [], "lingspam": [], "reuters21578": [], "20newsgroups": [], "ttc3600_tr": ["--folds", "10"]}
COMPARED = ("lingspam", "enron1", "ttc3600_tr", "ohsumed")
MEASURES = ("classifier", "right", "tested", "accuracy", "micro_f1", "macro_f1", "auc")
FEWEST_MISTAKES = 5  # of auto's: with fewer, not even a faultless rival would win by more than chance


def command(*arguments: object) -> list[dict]:
    """Nothing, if the command refuses."""
    result = CliRunner().invoke(alertd, [*map(str, arguments), "--json"], catch_exceptions=False)
    if result.exit_code and "too few votes" not in result.stderr:
        raise SystemExit(result.stderr)
    return [json.loads(line) for line in result.stdout.splitlines()]


def evaluate(options: argparse.Namespace, corpus: str, setups: list[str], *arguments: str) -> Iterator[dict]:
    path = options.corpora / f"{corpus}.jsonl.gz"
    for line in command("evaluate", path, *(f"-c{setup}" for setup in setups), *arguments):
        terms = {"terms": len(line["terms"])} if "terms" in line else {}
        yield {"corpus": corpus, **{name: line[name] for name in MEASURES if name in line}, **terms}


def targets(options: argparse.Namespace) -> Iterator[dict]:
    for corpus, arguments in CORPORA.items():
        started, cpu = time.perf_counter(), time.process_time()
        [line] = evaluate(options, corpus, [], *arguments)
        yield line | {"seconds": time.perf_counter() - started, "cpu_seconds": time.process_time() - cpu}


def classifiers(options: argparse.Namespace) -> Iterator[dict]:
    for corpus in COMPARED:
        yield from evaluate(options, corpus, list(PARAMETERS))


def rankings(options: argparse.Namespace) -> Iterator[dict]:
    for corpus in COMPARED:
        setups = [f"linear-svm vocabulary=100 ranking={ranking}" for ranking in WORD_OPTIONS["ranking"]]
        yield from evaluate(options, corpus, setups)


def subsets(options: argparse.Namespace) -> Iterator[dict]:
    pairs = list(product(WORD_OPTIONS["subset"][1:], WORD_OPTIONS["search"]))
    for corpus in COMPARED[:2]:
        setups = [f"bernoulli-nb subset={subset} search={search}" for subset, search in pairs]
        yield from evaluate(options, corpus, ["bernoulli-nb vocabulary=100", *setups])


def vote_on_first_half(app: Alertd, items: list[Item], readers: list[Reader], options: argparse.Namespace) -> None:
    """The wanted number of votes for each topic that has so much to vote on."""
    chance, left, wanted = random.Random(options.seed), [[] for _ in readers], options.first_votes
    for start in range(0, len(items), ROUND):
        decisions = app.ingest(items[start : start + ROUND], source="wire")
        for number, reader in enumerate(readers):
            own = [decision for decision in decisions if decision.topic == f"t{number}"]
            asks = sorted((one for one in own if one.verdict == "ask"), key=lambda ask: -ask.probability)
            seen = [one for one in own if one.verdict == "alert"] + asks[:1]
            count = min(wanted * 3 // 50, len(seen), wanted - len(reader.voted)) if options.voting == "digests" else 0
            voted = chance.sample(seen, count)
            cast(app, number, reader, [decision.item_id for decision in voted])
            left[number] += [decision.item_id for decision in own if decision not in voted]
    ids = {int(stored.item.url.rpartition("/")[2]): stored.id for stored in stored_items.every(app.db)}
    for number, reader in enumerate(readers):
        if options.voting == "anywhere":
            liked = sorted(ids[position] for position in reader.relevant if position in ids)
            cast(app, number, reader, chance.sample(liked, min(wanted // 2, len(liked))))
            left[number] = sorted(item_id for position, item_id in ids.items() if position not in reader.relevant)
        cast(app, number, reader, chance.sample(left[number], min(wanted - len(reader.voted), len(left[number]))))


def cast(app: Alertd, number: int, reader: Reader, item_ids: list[int]) -> None:
    for item_id, stored in stored_items.by_ids(app.db, item_ids).items():
        reader.voted.append(int(stored.item.url.rpartition("/")[2]))
        app.vote("reader", f"t{number}", item_id, reader.voted[-1] in reader.relevant)


def halfway(folder: Path, options: argparse.Namespace) -> tuple[Path, list[Item], int, list[Reader]]:
    """A config whose topics have seen half of the stream; the stream; where its second half starts; the readers."""
    spec = tomllib.loads(options.topics.read_text(encoding="utf-8-sig"))
    items, labels = load_stream(spec, options.corpora)
    readers, half = list(new_readers(spec, labels).values()), len(items) // 2
    folder.mkdir()
    config = write_config(folder, spec["language"], readers, options)
    with Alertd.open(config) as app:
        vote_on_first_half(app, items[:half], readers, options)
    return config, items, half, readers


def first_suggestions(app: Alertd, topic: Topic, methods: list[tuple[str, str]], seed: int) -> list[Suggestion]:
    unchanged = Suggestion("", topic.query, 0, [], [])
    try:
        adviser = Adviser(app, topic, seed)
    except UsageError:
        return [unchanged] * len(methods)
    return [next(iter(adviser.suggestions(*method)), unchanged) for method in methods]


def suggestions(options: argparse.Namespace) -> Iterator[dict]:
    config, items, half, readers = halfway(options.scratch / "suggest", options)
    methods = [("rule", "forward")]
    if options.all_methods:
        methods += [("rule", search) for search in WORD_OPTIONS["search"][1:]]
        methods += [(subset, "forward") for subset in WORD_OPTIONS["subset"][1:]]
    with Alertd.open(config) as app:
        topics, cpu = app.roster.topics_of(app.roster.user("reader")), time.process_time()
        found = [first_suggestions(app, topic, methods, options.seed) for topic in topics]
    yield {"topics": len(topics), "cpu_seconds_a_topic": (time.process_time() - cpu) / len(topics)}
    before = later_f1([topic.query for topic in topics], topics[0].language, items, half, readers)
    for (subset, search), best in zip(methods, zip(*found, strict=True), strict=True):
        after = later_f1([one.query for one in best], topics[0].language, items, half, readers)
        gains = [new - old for old, new in zip(before, after, strict=True)]
        full = [gain for gain, reader in zip(gains, readers, strict=True) if len(reader.voted) == options.first_votes]
        yield {
            "subset": subset,
            "search": search,
            "with_a_suggestion": sum(bool(one.edit) for one in best),
            "rule_f1": mean(before),
            "gain": mean(gains),
            "promised_gain": mean(one.gain for one in best),
            "worst_gain": min(gains),
            "with_all_votes": len(full),
            "their_gain": mean(full or [0]),
        }


def later_f1(queries: list[str], language: str, items: list[Item], half: int, readers: list[Reader]) -> list[float]:
    rules = [replace(reader, shown=set()) for reader in readers]
    for position, matched in enumerate(Matcher(queries, language).match(items[half:]), half):
        for number in matched:
            rules[number].shown.add(position)
    return [rule.f1(half) for rule in rules]


def tuned(options: argparse.Namespace) -> Iterator[dict]:
    """The second half is read twice: with auto, and with each topic's best of the grid, applied or not."""
    config, items, half, readers = halfway(options.scratch / "tuned", options)
    untouched = shutil.copytree(config.parent, options.scratch / "auto") / config.name
    found = {}
    for number in range(len(readers)):
        for line in command("--config", config, "evaluate", f"reader/t{number}", "-cauto"):
            if line["tested"] - line["right"] >= FEWEST_MISTAKES:
                [found[number]] = command("--config", config, "tune", f"reader/t{number}", "--apply")
    with Alertd.open(config) as app, editing(app) as edit:
        for number, one in found.items():
            if not one["applied"]:
                edit.set(("users", "reader", "topics", f"t{number}", "classifier"), one["classifier"])
    auto, chosen = (read_on(each, items, half, readers, options) for each in (untouched, config))
    for number, one in found.items():
        choice = {name: one[name] for name in ("classifier", "p_value", "applied")}
        yield {"query": readers[number].query, **choice, "auto_f1": auto[number], "f1": chosen[number]}
    for applied in (True, False):
        changes = [chosen[number] - auto[number] for number, one in found.items() if one["applied"] == applied]
        if changes:
            yield {"applied": applied, "topics": len(changes), "change": mean(changes), "worst_change": min(changes)}


def read_on(
    config: Path, items: list[Item], half: int, readers: list[Reader], options: argparse.Namespace
) -> list[float]:
    readers, chance = [replace(reader, shown=set(), voted=[]) for reader in readers], random.Random(options.seed)
    with Alertd.open(config) as app:
        for start in range(half, len(items), ROUND):
            read_round(app, items[start : start + ROUND], readers, options, chance)
    return [reader.f1(half) for reader in readers]


def main() -> None:
    jobs = {job.__name__: job for job in (targets, classifiers, rankings, subsets)} | {
        "suggest": suggestions,
        "tune": tuned,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--topics", type=Path, default=Path(__file__).parent / "topics" / "reuters.toml")
    parser.add_argument(
        "--voting",
        choices=["digests", "hits", "anywhere"],
        default="digests",
        help="on what each round shows; on the rule's hits, at the end; or half on relevant items, half on others",
    )
    parser.add_argument("--all-methods", action="store_true", help="suggest with each search, and with each scorer")
    parser.add_argument("--first-votes", type=int, default=50, help="for each topic, on the first half")
    parser.add_argument("--seed", type=int, default=0)
    parser.set_defaults(classifier="auto", embeddings=None, votes=3, noise=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        options.scratch = Path(scratch)
        for line in jobs[options.job](options):
            rounded = {name: round(value, 4) if isinstance(value, float) else value for name, value in line.items()}
            print(json.dumps(rounded, ensure_ascii=False), flush=True)


if __name__ == "__main__":
    main()
