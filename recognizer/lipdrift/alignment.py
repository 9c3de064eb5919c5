"""Forced alignment: when each word of a known text was said."""

from collections.abc import Sequence

import numpy as np

from lipdrift.bank import Bank
from lipdrift.errors import LipdriftError
from lipdrift.events import Alternative, Result
from lipdrift.features.front_end import LARGEST_VALUE, UNUSABLE_VALUE
from lipdrift.inputs.bank_input import as_read_by
from lipdrift.language.words import Vocabulary
from lipdrift.measurements import Measurements, check_measurements
from lipdrift.models.graph import ALWAYS
from lipdrift.models.paced.increments import emission_scores, observe
from lipdrift.models.paced.networks import PacedNetworks
from lipdrift.models.paced.search import word_graph
from lipdrift.models.passes import viterbi

MOST_WORK = 30_000_000
"""Ticks times words: about 1,000 words in 20 minutes, which take 240 MB and some seconds."""


def align(bank: Bank, measurements: Measurements, words: Sequence[str]) -> list[Result]:
    """A result for each of `words`, which were said in this order, with its start and end.

    Rest and other speech may lie between them. Each confidence is the one that hands-free listening
    would give that word on its span, so a low one marks a place where the text may be wrong.
    """
    check_measurements(measurements, "the recording to align")
    networks, front_end = bank.networks, bank.front_end
    if not isinstance(networks, PacedNetworks):
        raise LipdriftError("the paper's model cannot align words; train a paced bank")
    taught = Vocabulary(bank.words)
    said = [taught.index(word, f"word {n} of the text") for n, word in enumerate(words, 1)]
    measurements = as_read_by(bank, measurements)
    times, values = measurements.times[measurements.seen], measurements.values[measurements.seen]
    if not said or not len(times):
        raise LipdriftError("alignment needs at least one word, and one frame with a face")
    if not (np.abs(values) <= LARGEST_VALUE).all() or not (np.diff(times) > 0).all():
        raise LipdriftError(f"the times do not rise, or {UNUSABLE_VALUE}")
    if not (times[-1] - times[0]) * bank.rate * max(len(said), networks.count) <= MOST_WORK:
        raise LipdriftError("the recording and its text are too long to align at once; split them")
    ticks = front_end.ticks(times, front_end.layout.describe(values))
    features, settings = front_end.features(front_end.start(), ticks), networks.settings
    arcs = np.array([(i, i + 1, word, *ALWAYS) for i, word in enumerate(said)])
    no_skips, log_priors = np.empty((0, 2), np.int64), np.zeros(networks.count)
    graph = word_graph(networks, arcs, no_skips, log_priors, np.array([ALWAYS] * (len(said) + 1)))
    table, rows = networks.chained, observe(networks.searching.observer, features)
    costs = settings.search_rest_cost, settings.filler_cost
    _, path = viterbi(table, graph, emission_scores(table, (0, len(table.readout)), rows, *costs))
    spans = [
        (start, end) for arc, start, end in path.tolist() if 0 <= arc - graph.nodes < len(said)
    ]
    if not spans:
        raise LipdriftError(f"the recording is too short to hold {len(said)} words")
    results = []
    for word, (start, end) in zip(said, spans, strict=True):
        scorer = networks.take_scorer(bank.rate, "found")
        scorer.push(features[max(start - bank.margin, 0) : end + bank.margin + 1])
        chance = float(bank.hands_free.probabilities(scorer.evidence())[word])
        began, ended = (float(times[0] + tick / bank.rate) for tick in (start, end))
        name = bank.words[word]
        results.append(Result(name, chance, began, ended, (Alternative(name, chance),)))
    return results
