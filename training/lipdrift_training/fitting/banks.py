"""One fit, from clips to a bank that is not yet calibrated."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lipdrift.bank.contents import Bank, check_vocabulary_size
from lipdrift.confidence.calibration import DEFAULT_THRESHOLD, default_calibration
from lipdrift.errors import LipdriftError
from lipdrift.features.front_end import FrontEnd
from lipdrift.language.words import BACKGROUND
from lipdrift.models.paced.networks import PacedNetworks
from lipdrift.models.protocol import Networks
from lipdrift.numeric.arrays import Floats, Ints
from lipdrift_training.diffusion.paper_recipe import fit_paper_networks
from lipdrift_training.fitting.clips import WordClip
from lipdrift_training.fitting.components import blocks, fit_front_end
from lipdrift_training.fitting.examples import Examples, cut
from lipdrift_training.fitting.paced.background import add_fillers, fit_background, talk_fillers
from lipdrift_training.fitting.paced.e_step import Batch
from lipdrift_training.fitting.paced.em import extend_words, fit_words, with_added_noise
from lipdrift_training.fitting.paced.mean_paths import fit_mean_paths
from lipdrift_training.fitting.paced.sequence_training import tune_search
from lipdrift_training.fitting.paced.tuning import tune
from lipdrift_training.fitting.recipe import Recipe
from lipdrift_training.fitting.sittings import extra_takes
from lipdrift_training.fitting.talk import talk


class _Labelled(NamedTuple):
    """Examples, with the vocabulary and the index in it of each take's word."""

    examples: Examples
    words: tuple[str, ...]
    labels: Ints

    @property
    def batch(self) -> tuple[Batch, Ints, Floats]:
        return Batch.join(self.examples.takes), self.labels, np.array(self.examples.margins)


def fit(
    clips: Sequence[WordClip],
    recipe: Recipe,
    base: Bank | None = None,
    withheld: Sequence[WordClip] = (),
) -> tuple[Bank, str]:
    """A bank for the clips, or `base` with them added, and why training stopped.

    Nothing is learned from the spans of `withheld`, although they may share a track with `clips`.
    """
    clips = clips if recipe.crop else [clip.as_given() for clip in clips]
    spoken = [clip for clip in clips if clip.word != BACKGROUND]
    known = base.words if base else ()
    words = (*known, *sorted({clip.word for clip in spoken} - set(known)))
    check_vocabulary_size(len(words))
    front_end = base.front_end if base else fit_front_end(spoken, recipe)
    recipe = replace(recipe, margins=(base.margin, base.margin)) if base else recipe
    examples = cut(clips, front_end, recipe, withheld)
    index = {word: label for label, word in enumerate(words)}
    if not base and recipe.model == "paced" and recipe.are_few(examples.words):
        examples = examples.with_extra(extra_takes(spoken, examples.takes))
    data = _Labelled(examples, words, np.array([index[word] for word in examples.words], np.int64))
    if base:
        return _extend(base, data, recipe), f"EM ran its {recipe.iterations} iterations"
    networks, reason = _FITS[recipe.model](data, front_end, recipe)
    margin = round(float(np.mean(examples.margins)))
    calibration, pauses = default_calibration(networks), examples.pauses
    return Bank(words, front_end, networks, margin, calibration, calibration, pauses=pauses), reason


def _extend(base: Bank, data: _Labelled, recipe: Recipe) -> Bank:
    if not isinstance(networks := base.networks, PacedNetworks):
        raise LipdriftError("a bank of the paper's model cannot be added to; train it afresh")
    examples, threshold = data.examples, base.threshold
    if examples.takes:
        networks = extend_words(networks, data.words, *data.batch, recipe)
        # A lower threshold was found safe only for the earlier networks.
        threshold = threshold if base.threshold_given else max(threshold, DEFAULT_THRESHOLD)
    # Unless the fillers learn the new takes too, any word on this face beats them.
    rng = np.random.default_rng(recipe.seed)
    networks = add_fillers(networks, [*examples.takes, *examples.outside], rng)
    return replace(base, words=data.words, networks=networks, threshold=threshold)


def _fit_paper(data: _Labelled, front_end: FrontEnd, recipe: Recipe) -> tuple[Networks, str]:
    rows = (np.flatnonzero(data.labels == word) for word in range(len(data.words)))
    return fit_paper_networks(
        [[data.examples.takes[row] for row in own] for own in rows],
        front_end.rate,
        hidden=recipe.hidden,
        samples=recipe.samples,
        alpha=recipe.alpha,
        seed=recipe.seed,
    )


def _fit_paced(data: _Labelled, front_end: FrontEnd, recipe: Recipe) -> tuple[Networks, str]:
    (examples, words, _), (batch, labels, margins) = data, data.batch
    block, personal = blocks(front_end, recipe)
    # Beside grey levels, which show this very face, the lip model's outputs count for less.
    from_model = np.tile(np.arange(front_end.components) >= len(front_end.projection), 2)
    ridge = recipe.lip_ridge * from_model * personal.any()
    dynamics, fitted, reason = fit_words(words, batch, labels, margins, block, recipe, ridge)
    # A bank counts only the takes that were really recorded.
    fitted = fitted._replace(takes=np.bincount(labels[: len(labels) - examples.extra]))
    rng = np.random.default_rng(recipe.seed)
    background = fit_background(dynamics, examples.takes, examples.outside, rng)
    few = recipe.are_few(examples.words)
    if front_end.lip_model and recipe.talk_fillers and few:
        runs = talk()[..., : front_end.lip_model.outputs]
        background = np.vstack([background, talk_fillers(dynamics, batch, runs)])
    networks = PacedNetworks.untuned(dynamics, fitted, background, recipe.settings)
    lip_outputs = front_end.lip_model.outputs if front_end.lip_model else 0
    networks = replace(networks, mean_paths=fit_mean_paths(networks, batch, labels, lip_outputs))
    if recipe.tuning_steps and len(words) > 1:
        if recipe.added_noise and not few:
            networks = with_added_noise(networks, block, np.where(personal, *recipe.added_noise))
        soften = recipe.soften and few and len(labels) >= 2 * len(words)
        networks = tune(networks, batch, labels, recipe.tuning_steps, soften=soften)
    if recipe.tuning_steps and recipe.search_steps and examples.passages:
        networks = tuned_for_search(networks, words, examples, recipe.search_steps)
    return networks, reason


def tuned_for_search(
    networks: PacedNetworks, words: Sequence[str], examples: Examples, steps: int
) -> PacedNetworks:
    """The networks of `words`, with their search tuned on the examples' passages."""
    index = {word: label for label, word in enumerate(words)}
    passages = [
        (features, np.array([(index[w], *span) for *span, w in said], np.int64).reshape(-1, 3))
        for features, said in examples.passages or ()
    ]
    return tune_search(networks, passages, steps)


_FITS = {"paced": _fit_paced, "paper": _fit_paper}
