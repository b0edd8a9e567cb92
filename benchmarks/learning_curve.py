"""Plots the steady reader's curves from what filtering.py printed.

python benchmarks/learning_curve.py RESULTS.jsonl PICTURE.png
"""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("results", type=Path)
    parser.add_argument("picture", type=Path)
    options = parser.parse_args()
    figure = Figure((7.5, 4), layout="constrained")
    axes = figure.subplots()
    for result in map(json.loads, options.results.read_text(encoding="utf-8-sig").splitlines()):
        if result["reader"] == "steady":
            axes.plot(*zip(*result["curve"], strict=True), marker="o", markersize=4, label=result["set"])
    axes.axhline(0, color="grey", linewidth=1)
    axes.set(xlabel="Votes per topic so far", ylabel="F1 above the rule, on the items that arrive then")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.25)
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(options.picture, dpi=110)


if __name__ == "__main__":
    main()
