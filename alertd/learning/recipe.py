"""The recipe holds every number that was chosen by measuring how well topics learn.

`benchmarks/ablation.py` measures each mechanism by leaving it out.
"""

from dataclasses import dataclass

Pair = tuple[float, float]  # The first is for the items that the rule misses, and the second for its hits.


@dataclass(frozen=True, slots=True)
class Recipe:
    # Features. An item's terms have a length of 1.
    piece_weight: float = 0.4  # A four-letter piece counts this much beside a whole word.
    lsa_components: int = 64
    full_text: int = 200  # An item with this many distinct terms is a full text, and a headline has a quarter.
    lsa_length: float = 0.75  # This is for a full text. A few words give only a rough position, which counts less.
    headline_sentence: float = 1.0  # This is the length of a sentence vector that covers the whole item,
    full_text_sentence: float = 0.9  # and this of one that covers only its opening.

    # The examples of one fit. The limits bound its time.
    stream_items: int = 4000  # The background and LSA come from so many of the latest items.
    most_votes: int = 300
    most_taught: int = 200
    most_hits: int = 200
    most_background: int = 700
    silent_per_sitting: int = 3  # So many stand for all that a voter passed over in one digest.
    longest_quiet: float = 8  # A gap between votes that is this many times the usual one is an absence.
    slips: float = 0.04  # This share of votes is taken to be mistakes.
    half_life: float = 150  # It is counted in votes, so a topic that is left alone forgets nothing.
    change_of_mind: int = 12  # This many contrary votes in a row make the earlier ones lapse.

    # The ranker. Weights are counted in votes.
    query_weight: float = 2.0  # The query's own words count as a relevant item.
    hits_weight: float = 3.0  # All the rule's unvoted hits share it.
    fewest_hits: int = 12  # Fewer hits than this do not get all of that weight.
    silence_weight: float = 0.6  # This is for an item whose silence is as telling as a vote.
    background_ratio: float = 3.0  # The background weighs this much for each unit that counts as relevant.
    stretch: float = 0.5  # Terms are stretched by this power of their naive Bayes evidence.
    contrary_evidence: float = 2.0  # Evidence against the topic counts this many times.
    smoothing: float = 0.0002  # It is added to a term's mean value on each side.
    filler_share: float = 0.4  # A term that more of the background holds is filler, and gets no weight.
    ridge: float = 0.025
    solver_steps: int = 3  # Stopping early is part of the regularisation.
    ample_background: int = 80  # With fewer items than this to compare with, the ranker is trusted less.
    ample_liked: int = 4  # The same holds with fewer examples than this that count as relevant.

    # The prior of the calibration, in log odds. Votes move it by about the spreads.
    base: Pair = (-0.05, 0.75)  # This is for a typical score in a typical topic.
    slope: Pair = (9.4, 7.5)
    emphasis: float = 0.8  # A hit gains this if the query's words weigh twice as much in it as is usual.
    base_spread: float = 1.1
    slope_spread: float = 1.6
    emphasis_spread: float = 1.0
    shared: float = 0.55  # This is the correlation between what is learned of hits and of other items.
    likeness_spread: float = 1.5  # A vote moves its look-alikes, and twice as far while the ranker is not trusted.
    likeness_examples: int = 40  # Only so many of the latest votes and examples do.
    least_hit_base: float = -0.7  # The average hit has at least this, however low it scores.
    added_base: float = 1.7  # The average one of the hits that an edit has added has this.

    # Signs that move the base before any vote. Each is the log of a ratio to a typical topic's figure.
    per_hit_rate: Pair = (0.8, -0.6)  # A rule with many hits misses many items too, and is less exact.
    per_query_term: Pair = (1.25, 0.5)  # A subject that takes a few words to name has yet more names.
    per_brevity: Pair = (1.15, -0.6)  # A headline has few words for a rule to match.
    per_taught_miss: Pair = (0.45, 0)  # The rule misses the taught examples.
    per_lookalike: Pair = (0.3, 0.15)  # Much of the background scores as high as the liked items.
    per_distinctness: Pair = (-0.8, 0)  # The liked items score high, so a typical score is too little.
    per_skew: Pair = (-4.2, 0)  # The background's high scores are a thin tail, not a broad subject.
    queryless_base: float = -0.1  # Without a query, the look-alikes are the only sign.
    queryless_per_lookalike: float = 1.0

    # Thresholds.
    alert_share: Pair = (0.45, 0.35)  # An item alerts at this share of the F1 that the topic can reach.
    lowest_f1: float = 0.3  # A topic that does worse than this lowers its thresholds no further.
    asking: float = 2.3  # In a busy topic, asks begin at the alert threshold times this power of the F1.
    busy: float = 0.06  # A topic to which less of the stream is relevant can afford fewer asks.
    caution: float = 1.2  # The threshold for discoveries starts higher by this share,
    cautious_votes: int = 20  # and sinks to its usual level in the course of so many votes.
    flood: float = 4.0  # Discoveries may be this many times the hits, and as many more for each one that was liked.


RECIPE = Recipe()
