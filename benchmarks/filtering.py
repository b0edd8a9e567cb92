"""How well does alertd serve a reader who votes a little?

python benchmarks/filtering.py CORPORA benchmarks/topics/reuters.toml [--readers steady no-only] [--seeds 0 1 2]

CORPORA is a folder that holds the topic file's `corpus` as NAME.jsonl.gz or NAME.jsonl, with `title`, `text` and
`labels`. It is streamed through the public API in rounds. In each round the reader sees, for each topic, every alert
and the most probable ask, and votes on a few of those at random. Everything seen counts in the score, and alertd
learns no label except through a vote or an example.

    steady      votes either way, every round
    no-only     only ever clicks "Not relevant"
    yes-only    only ever clicks "Relevant"
    brief       votes either way, and stops for good after ten votes on a topic
    examples    never votes, but hands each topic five relevant items at the start
    no-query    hands over five items, writes no query, and votes as the steady reader does

The examples are taken out of the stream, for the rule too. `kept` is the share of the rule's good hits that were shown.
"""

import argparse
import gzip
import json
import math
import random
import tempfile
import time
import tomllib
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from statistics import mean

from alertd import Alertd, Decision, Item, Matcher

ROUND = 250
ROUNDS_BETWEEN_RESTARTS = 10
CURVE_ROUNDS = (0, 1, 3, 6, 10, 16, 24, 34, 1_000_000)  # the stretches of the stream that the curve's points cover


@dataclass(frozen=True)
class Habit:
    says: tuple[bool, ...] = (True, False)
    most_votes: float = math.inf
    examples: int = 0
    writes_query: bool = True


HABITS = {
    "steady": Habit(),
    "no-only": Habit(says=(False,)),
    "yes-only": Habit(says=(True,)),
    "brief": Habit(most_votes=10),
    "examples": Habit(says=(), examples=5),
    "no-query": Habit(examples=5, writes_query=False),
}


@dataclass
class Reader:
    """The reader of one topic. Items are positions in the corpus."""

    query: str
    relevant: set[int]
    habit: Habit = HABITS["steady"]
    examples: list[int] = field(default_factory=list)
    shown: set[int] = field(default_factory=set)
    voted: list[int] = field(default_factory=list)

    def read(self, seen: list[int], votes: int, noise: float, chance: random.Random) -> dict[int, bool]:
        """Looks at one round's items, and returns the votes on some of them."""
        self.shown.update(seen)
        liked = {item: (item in self.relevant) != bool(noise and chance.random() < noise) for item in seen}
        tempting = [item for item in seen if liked[item] in self.habit.says]
        chosen = chance.sample(tempting, int(min(votes, len(tempting), self.habit.most_votes - len(self.voted))))
        self.voted += chosen
        return {item: liked[item] for item in chosen}

    def f1(self, start: int = 0, stop: int = ROUND * CURVE_ROUNDS[-1]) -> float:
        shown, relevant = ({item for item in items if start <= item < stop} for items in (self.shown, self.relevant))
        return 2 * len(shown & relevant) / max(1, len(shown) + len(relevant))

    def t11su(self) -> float:
        """Returns the scaled utility of TREC 2002. Showing nothing scores a third."""
        utility = (2 * len(self.shown & self.relevant) - len(self.shown - self.relevant)) / (2 * len(self.relevant))
        return (max(utility, -0.5) + 0.5) / 1.5

    def kept(self, rule: "Reader") -> float:
        good = rule.shown & self.relevant
        return len(good & self.shown) / len(good) if good else 1.0


def load_stream(spec: dict, corpora: Path) -> tuple[list[Item], list[list[str]]]:
    """Returns labelled items without exact repeats, under addresses that give nothing away."""
    plain, packed = (corpora / f"{spec['corpus']}{suffix}" for suffix in (".jsonl", ".jsonl.gz"))
    if not (plain.exists() or packed.exists()):
        raise SystemExit(f"{corpora} has neither {plain.name} nor {packed.name}")
    with (
        gzip.open(packed, "rt", encoding="utf-8-sig") if packed.exists() else plain.open(encoding="utf-8-sig") as lines
    ):
        rows = [json.loads(line) for line in lines if line.strip()]
    rows = [row for row in rows if row["labels"] and len(row["text"]) >= spec.get("min_chars", 0)]
    if spec.get("shuffle"):
        random.Random(0).shuffle(rows)
    unique = {}
    for row in rows:
        unique.setdefault((row["title"], row["text"][: spec.get("text_chars", 6000)]), row["labels"])
    unique.pop(("", ""), None)
    texts = list(unique)[: spec.get("limit")]
    items = [Item(url=f"https://wire.example/{n}", title=title, text=text) for n, (title, text) in enumerate(texts)]
    return items, [unique[text] for text in texts]


def new_readers(
    spec: dict, labels: list[list[str]], habit: Habit = HABITS["steady"], seed: int = 0
) -> dict[str, Reader]:
    chance, readers = random.Random(seed), {}
    for label, query in spec["topics"].items():
        relevant = [position for position, held in enumerate(labels) if label in held]
        if len(relevant) <= habit.examples:
            raise SystemExit(f"too few items of {spec['corpus']} have the label {label!r}")
        examples = chance.sample(relevant, habit.examples)
        readers[label] = Reader(query if habit.writes_query else "", set(relevant), habit, examples)
    for reader in readers.values():
        reader.relevant.difference_update(*(one.examples for one in readers.values()))
    return readers


def rule_hits(spec: dict, items: list[Item]) -> list[set[int]]:
    hits = [set() for _ in spec["topics"]]
    for position, matched in enumerate(Matcher(spec["topics"].values(), spec["language"]).match(items)):
        for number in matched:
            hits[number].add(position)
    return hits


def write_config(folder: Path, language: str, readers: list[Reader], options: argparse.Namespace) -> Path:
    def setting(key: str, value: str | None) -> str:
        return f"{key} = {json.dumps(value, ensure_ascii=False)}" if value else ""

    lines = ["[learning]", setting("embeddings", options.embeddings), "[sources.wire]", setting("language", language)]
    lines += ["[users.reader]", 'email = "reader@example.org"', setting("language", language)]
    for number, reader in enumerate(readers):
        lines += [f"[users.reader.topics.t{number}]", setting("query", reader.query)]
        lines.append(setting("classifier", options.classifier))
    (folder / "config.toml").write_text("\n".join(lines), encoding="utf-8")
    return folder / "config.toml"


def read_round(
    app: Alertd, batch: list[Item], readers: list[Reader], options: argparse.Namespace, chance: random.Random
) -> None:
    def position(decision: Decision) -> int:
        return int(decision.url.rpartition("/")[2])

    decisions = defaultdict(list)
    for decision in app.ingest(batch, source="wire"):
        decisions[decision.topic, decision.verdict].append(decision)
    for number, reader in enumerate(readers):
        topic = f"t{number}"
        asks = sorted(decisions[topic, "ask"], key=lambda ask: -ask.probability)
        seen = sorted(decisions[topic, "alert"] + asks[:1], key=lambda decision: decision.url)
        item_ids = {position(decision): decision.item_id for decision in seen}
        for item, relevant in reader.read(list(item_ids), options.votes, options.noise, chance).items():
            app.vote("reader", topic, item_ids[item], relevant)


def replay(language: str, items: list[Item], readers: list[Reader], options: argparse.Namespace, seed: int) -> None:
    chance, stretch = random.Random(seed), ROUND * ROUNDS_BETWEEN_RESTARTS
    taken = {position for reader in readers for position in reader.examples}
    stream = [item for position, item in enumerate(items) if position not in taken]
    with tempfile.TemporaryDirectory() as folder:
        config = write_config(Path(folder), language, readers, options)
        for restart in range(0, len(stream), stretch):
            with Alertd.open(config) as app:
                for number, reader in enumerate(readers if taken and not restart else ()):
                    app.teach("reader", f"t{number}", [items[position] for position in reader.examples])
                for start in range(restart, min(restart + stretch, len(stream)), ROUND):
                    read_round(app, stream[start : start + ROUND], readers, options, chance)


def curve(rules: list[Reader], readers: list[Reader], length: int) -> list[list[float]]:
    """Returns for each stretch of the stream the mean votes per topic by its middle, and the mean gain in F1 in it."""
    points = []
    for first, last in pairwise(CURVE_ROUNDS):
        start, stop = first * ROUND, min(last * ROUND, length)
        if stop - start >= ROUND:
            known = (start + stop - ROUND) // 2
            votes = mean(sum(item < known for item in reader.voted) for reader in readers)
            gain = mean(reader.f1(start, stop) for reader in readers) - mean(rule.f1(start, stop) for rule in rules)
            points.append([round(votes, 1), round(gain, 3)])
    return points


def measure(
    spec: dict, items: list[Item], labels: list[list[str]], habit: Habit, options: argparse.Namespace
) -> dict[str, object]:
    """Returns means over topics and seeds. `worst_change` is of the topic whose mean gains least over its rule."""
    hits, rules, readers, cpu = rule_hits(spec, items), [], [], time.process_time()
    for seed in options.seeds:
        run = list(new_readers(spec, labels, habit, seed).values())
        taken = {position for reader in run for position in reader.examples}
        rules += [replace(reader, shown=own - taken) for reader, own in zip(run, hits, strict=True)]
        replay(spec["language"], items, run, options, seed)
        readers += run
    by_topic = {
        label: [mean(one.f1() for one in side[number :: len(hits)]) for side in (rules, readers)]
        for number, label in enumerate(spec["topics"])
    }
    summary = {
        "rule_f1": mean(rule.f1() for rule in rules),
        "f1": mean(reader.f1() for reader in readers),
        "rule_t11su": mean(rule.t11su() for rule in rules),
        "t11su": mean(reader.t11su() for reader in readers),
        "worst_change": min(learned - rule for rule, learned in by_topic.values()),
        "worst_in_one_run": min(reader.f1() - rule.f1() for rule, reader in zip(rules, readers, strict=True)),
        "kept": mean(map(Reader.kept, readers, rules)),
        "cpu_seconds": (time.process_time() - cpu) / len(options.seeds),
        "curve": curve(rules, readers, len(items)),
    }
    if options.per_topic:
        summary["topics"] = {label: [round(f1, 3) for f1 in pair] for label, pair in by_topic.items()}
    return {name: round(value, 3) if isinstance(value, float) else value for name, value in summary.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("topics", type=Path, nargs="+")
    parser.add_argument("--readers", nargs="+", choices=HABITS, default=list(HABITS))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--votes", type=int, default=3, help="votes per topic and round")
    parser.add_argument("--noise", type=float, default=0, help="share of votes that are mistaken")
    parser.add_argument("--classifier", default="auto", help="every topic's `classifier`")
    parser.add_argument("--embeddings", help='a sentence model\'s name, the full path of its folder, or "none"')
    parser.add_argument("--per-topic", action="store_true", help="add each topic's F1: its rule's, then the learned")
    options = parser.parse_args()
    for path in options.topics:
        spec = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        items, labels = load_stream(spec, options.corpora)
        for name in options.readers:
            summary = measure(spec, items, labels, HABITS[name], options)
            print(json.dumps({"set": path.stem, "reader": name} | summary, ensure_ascii=False), flush=True)


if __name__ == "__main__":
    main()
