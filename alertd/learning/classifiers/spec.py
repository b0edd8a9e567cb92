"""Read and write a set-up: a classifier's name and its options, as in "linear-svm c=0.3 vocabulary=2000"."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from difflib import get_close_matches
from typing import Any

AUTO = "auto"
RULE = "rule"  # no classifier at all: what `evaluate` sets beside them on a topic

# Each classifier's parameters, with the values that `tune` tries. The first is the default.
PARAMETERS: Mapping[str, Mapping[str, tuple[float, ...]]] = {
    AUTO: {},
    "multinomial-nb": {"alpha": (0.1, 0.01, 1.0)},
    "bernoulli-nb": {"alpha": (0.1, 0.01, 1.0)},
    "gaussian-nb": {"smoothing": (0.01, 1e-9)},
    "linear-svm": {"c": (1.0, 0.1, 10.0)},
    "polynomial-svm": {"c": (1.0, 10.0), "degree": (2, 3)},
    "rbf-svm": {"c": (10.0, 1.0), "gamma": (0.5, 0.1)},
    "sigmoid-svm": {"c": (1.0, 10.0), "gamma": (1.0, 0.1)},
    "logistic": {"c": (10.0, 1.0, 100.0)},
    "perceptron": {"epochs": (20,)},
    "least-squares": {"alpha": (1.0, 0.1, 10.0)},
    "knn": {"k": (15, 5, 45)},
    "tree": {"leaf": (2, 10)},
    "rbf-network": {"centres": (200, 50), "gamma": (0.5,)},
}

WORD_OPTIONS: Mapping[str, tuple[str, ...]] = {
    "weighting": ("tfidf", "counts", "binary"),
    "forms": ("stems", "lemmas", "words"),
    "stop_words": ("none", "english", "frequent"),
    "placeholders": ("off", "on"),
    "ranking": (
        "chi-square",
        "chi-square-table",
        "likelihood-ratio",
        "pmi",
        "weighted-pmi",
        "information-gain",
        "symmetric-uncertainty",
        "frequency",
    ),
    "subset": ("none", "cfs", "consistency", "wrapper-nb", "wrapper-knn"),
    "search": ("forward", "backward", "best-first", "linear-forward", "rank", "re-rank", "random", "genetic", "swarm"),
}

# Set well above real use: a topic's ranker is refitted after every vote.
_LARGEST = {"degree": 10, "epochs": 1000, "k": 1000, "centres": 1000}
_LARGEST_OTHERWISE = 1_000_000


@dataclass(frozen=True)
class FeatureOptions:
    weighting: str = "tfidf"
    forms: str = "stems"
    stop_words: str = "none"
    placeholders: str = "off"
    min_count: int = 1  # of training items that hold the term
    vocabulary: int | None = None  # how many of the best-ranked terms are kept
    ranking: str = "chi-square"
    subset: str = "none"
    search: str = "forward"

    def changed(self) -> dict[str, Any]:
        """Returns the options that are not at their defaults."""
        defaults = asdict(FeatureOptions())
        return {name: value for name, value in asdict(self).items() if value != defaults[name]}


@dataclass(frozen=True)
class Setup:
    classifier: str = AUTO
    parameters: Mapping[str, float] = field(default_factory=dict)  # only those that were given
    features: FeatureOptions = FeatureOptions()

    def all_parameters(self) -> dict[str, float]:
        return {name: self.parameters.get(name, values[0]) for name, values in PARAMETERS[self.classifier].items()}

    def with_features(self, **options: Any) -> "Setup":
        return replace(self, features=replace(self.features, **options))

    def __str__(self) -> str:
        parameters = [f"{name}={value:g}" for name, value in self.parameters.items()]
        options = [f"{name}={value}" for name, value in self.features.changed().items()]
        return " ".join([self.classifier, *parameters, *options])


def parse_setup(text: str, features: FeatureOptions | None = None) -> Setup:
    """Read a set-up, whose own options override `features`. Raises ValueError."""
    classifier, *settings = re.split(r"[\s,]+", re.sub(r"\s*=\s*", "=", text.strip().lower()))
    classifier = _one_of(classifier.replace("_", "-"), PARAMETERS, "classifier")
    parameters: dict[str, float] = {}
    options: dict[str, Any] = {}
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not equals:
            raise ValueError(f"write an option as name=value, not {setting!r}")
        known = [*PARAMETERS[classifier], *asdict(FeatureOptions())]
        name = _one_of(name.replace("-", "_"), known, f"option of {classifier}")
        if name in WORD_OPTIONS:
            options[name] = _one_of(value, WORD_OPTIONS[name], name)
        elif name in PARAMETERS[classifier]:
            parameters[name] = _number(name, value, whole=isinstance(PARAMETERS[classifier][name][0], int))
        else:
            options[name] = _number(name, value, whole=True)
    return Setup(classifier, parameters, replace(features or FeatureOptions(), **options))


def parse_classifier(text: str) -> Setup:
    """Read a topic's `classifier`, refusing what the daemon could not honour. Raises ValueError."""
    setup = parse_setup(text)
    options = setup.features.changed()
    if setup.classifier == AUTO and options:
        raise ValueError("a topic's auto takes no options: name a classifier, as in 'logistic vocabulary=2000'")
    for name, value in options.items():
        if name not in ("min_count", "vocabulary", "ranking") and (name, value) != ("weighting", "binary"):
            raise ValueError(
                f"{name}={value} is not for topics, which share their features and are refitted at each vote; "
                "a topic takes weighting=binary, min_count, vocabulary and ranking"
            )
    return setup


def _one_of(word: str, known: Iterable[str], what: str) -> str:
    choices = list(known)
    if word in choices:
        return word
    near = get_close_matches(word, choices, n=1)
    guess = f" (did you mean {near[0]}?)" if near else ""
    raise ValueError(f"unknown {what}: {word!r}{guess}; choose from {', '.join(choices)}")


def _number(name: str, text: str, *, whole: bool) -> float:
    largest = _LARGEST.get(name, _LARGEST_OTHERWISE)
    wrong = ValueError(f"{name} must be a {'whole ' * whole}number above 0 and at most {largest:,}, not {text!r}")
    try:
        number = int(text) if whole else float(text)
    except ValueError:
        raise wrong from None
    if not 0 < number <= largest:
        raise wrong
    return number
