"""The recipe: every number that was chosen by measuring how well topics learn."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Recipe:
    # Features. An item's terms have a length of 1.
    piece_weight: float = 0.4
    lsa_components: int = 64
    lsa_length: float = 0.6
    sentence_length: float = 0.9
    full_text: int = 200  # An item with fewer distinct terms than this is short.

    # The examples of one fit.
    stream_items: int = 4000
    most_votes: int = 300
    most_taught: int = 200
    silent_per_sitting: int = 3
    most_hits: int = 200
    most_background: int = 700
    half_life: float = 150  # It is counted in votes, so a topic that is left alone forgets nothing.
    change_of_mind: int = 12  # This many contrary votes in a row make the earlier ones lapse.
    longest_quiet: float = 8

    # The ranker. Its weights are counted in yes votes.
    no_weight: float = 1.2
    query_weight: float = 1.0
    hits_weight: float = 3.0  # All the rule's hits share it.
    background_ratio: float = 1.0  # The background weighs this much for each unit that counts as relevant.
    ridge: float = 0.015
    solver_steps: int = 3

    # The calibration's prior, in log odds for a typical score.
    hit_base: float = 0.7
    hit_slope: float = 5.5
    miss_base: float = -0.6
    miss_slope: float = 8.5
    ample_background: int = 80
    per_hit_rate: float = 0.9
    per_lookalike: float = 0.55
    per_brevity: float = 1.3
    per_taught_miss: float = 0.7
    no_query: float = 0.0
    base_spread: float = 1.1
    slope_spread: float = 3.0
    shared: float = 0.7
    likeness_spread: float = 1.5
    slips: float = 0.04  # This share of votes is taken to be mistakes.

    # Thresholds.
    hit_alert: float = 0.32
    miss_alert: float = 0.31
    f1_gain: float = 1.0
    ask_share: float = 0.8
    long_shots: float = 0.0
    silence: float = 1.0
    silence_rank: float = 0.6
    level: float = 1.0
    passes: int = 1
    diligence: float = 0.0
    flood: float = 0.0


RECIPE = Recipe()
