"""One fit, from clips to a bank that is not yet calibrated."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lipdrift.arrays import Ints
from lipdrift.bank.contents import Bank, check_vocabulary_size
from lipdrift.decoding.confidence import Calibration
from lipdrift.errors import LipdriftError
from lipdrift.features.front_end import FrontEnd
from lipdrift.models.judging import Networks
from lipdrift.models.paced.networks import PacedNetworks
from lipdrift.words import BACKGROUND
from lipdrift_training.diffusion.words import fit_paper_networks
from lipdrift_training.fitting.clips import Clip
from lipdrift_training.fitting.components import CONTOUR_COMPONENTS, blocks, fit_front_end
from lipdrift_training.fitting.examples import Examples, cut
from lipdrift_training.fitting.paced.alignment import Batch
from lipdrift_training.fitting.paced.background import fit_background
from lipdrift_training.fitting.paced.chaining import tune_search
from lipdrift_training.fitting.paced.em import distrust, extend_words, fit_words
from lipdrift_training.fitting.paced.tuning import tune
from lipdrift_training.fitting.recipe import Recipe

_FEW_TAKES = 20
_FACE_ITERATIONS = 2
_DISTRUST = 1.0, 0.15

DEFAULT_CALIBRATION = {
    "face": Calibration(1.56, (-0.5, 0.0, 0.56, 0.72, 1.03, 0.35, 0.08, 0.33, 0.6)),
    "paced": Calibration(1.56, (0.05, 0.0, 0.72, 1.12, 1.45, 0.92, -0.18, 0.05, 0.6)),
    "paper": Calibration(0.5, (1.1, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)),
}
"""For a bank with nothing to hold out. The paced ones were fitted to training rows, of face video
and of many corpora. The paper's says only that three words in four are taught ones."""


def fit(
    clips: Sequence[Clip], recipe: Recipe, base: Bank | None = None, withheld: Sequence[Clip] = ()
) -> tuple[Bank, str]:
    """A bank for the clips, or `base` with them added, and why training stopped.

    Nothing is learned from the spans of `withheld`, although they may share a reel with `clips`.
    """
    if recipe.model == "paper":  # it has no model of rest, so it must learn the takes' own
        clips = [clip.as_given() for clip in clips]
    spoken = [clip for clip in clips if clip.word != BACKGROUND]
    known = base.words if base else ()
    words = (*known, *sorted({clip.word for clip in spoken} - set(known)))
    check_vocabulary_size(len(words))
    front_end = base.front_end if base else fit_front_end(spoken, recipe)
    examples = cut(clips, front_end, base.margin if base else recipe.margin, withheld)
    index = {word: label for label, word in enumerate(words)}
    labels, margins = np.array([index[word] for word in examples.words]), np.array(examples.margins)
    batch = Batch.join(examples.takes)
    if base:
        if not isinstance(base.networks, PacedNetworks):
            raise LipdriftError("a bank of the paper's model cannot be added to; train it afresh")
        extended = extend_words(base.networks, words, batch, labels, margins, recipe)
        reason = f"EM ran its {recipe.iterations} iterations"
        return replace(base, words=words, networks=extended, accuracy=None, held_out=None), reason
    networks: Networks
    if recipe.model == "paper":
        by_word = [[examples.takes[i] for i in np.flatnonzero(labels == w)] for w in index.values()]
        networks, reason = fit_paper_networks(
            by_word,
            front_end.rate,
            hidden=recipe.hidden,
            samples=recipe.samples,
            alpha=recipe.alpha,
            seed=recipe.seed,
        )
    else:
        networks, reason = _fit_paced(examples, batch, labels, index, front_end, recipe)
    face = (recipe.model, front_end.kind) == ("paced", "lips")
    calibration = DEFAULT_CALIBRATION["face" if face else recipe.model]
    margin = round(float(margins.mean()))
    return Bank(words, front_end, networks, margin, calibration, calibration), reason


def _fit_paced(
    examples: Examples,
    batch: Batch,
    labels: Ints,
    index: dict[str, int],
    front_end: FrontEnd,
    recipe: Recipe,
) -> tuple[PacedNetworks, str]:
    # The three rules for face video were measured on training rows, and other data lost by them.
    face, takes = front_end.kind == "lips", len(labels) / len(index)
    if face:  # more iterations overfit its alignments
        recipe = replace(recipe, iterations=min(recipe.iterations, _FACE_ITERATIONS))
    networks, reason = fit_words(
        list(index), batch, labels, np.array(examples.margins), blocks(front_end), recipe
    )
    rng = np.random.default_rng(recipe.seed)
    networks = fit_background(networks, examples.takes, examples.outside, rng)
    if recipe.tuning_steps and len(index) > 1:
        if face and takes > _FEW_TAKES:
            # Many takes can spare some trust in the grey levels, which differ most between faces.
            grey = np.tile(np.arange(front_end.components) > CONTOUR_COMPONENTS, 2)
            networks = distrust(networks, blocks(front_end), np.where(grey, *_DISTRUST))
        soften = face and 2 <= takes <= _FEW_TAKES
        networks = tune(networks, batch, labels, recipe.tuning_steps, soften=soften)
    if recipe.tuning_steps and recipe.search_steps and examples.passages:
        passages = [
            (features, np.array([(index[w], *span) for *span, w in said], np.int64).reshape(-1, 3))
            for features, said in examples.passages
        ]
        networks = tune_search(networks, passages, recipe.search_steps)
    return networks, reason
