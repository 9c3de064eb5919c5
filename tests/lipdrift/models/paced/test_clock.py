import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipdrift.models.graph import ENTRY, EXIT, PAD
from lipdrift.models.paced.clock import lay_out
from lipdrift.models.paced.settings import PacedSettings


@given(st.lists(st.tuples(st.floats(1, 300), st.integers(2, 30)), min_size=1, max_size=5))
def test_every_clock_runs_from_0_to_1_over_its_own_hidden_units(words):
    ticks, units = map(np.array, zip(*words, strict=True))
    grid = lay_out(ticks, units, PacedSettings())
    centres = np.concatenate([word + np.linspace(0, 0.5, n) for word, n in enumerate(units)])
    for word in range(len(words)):
        cells = grid.cells(word)
        clock = np.linspace(0, 1, cells.stop - cells.start)
        np.testing.assert_allclose(grid.progress[cells], clock)
        np.testing.assert_allclose(grid.read(centres)[cells], word + clock / 2, atol=1e-6)
        assert grid.weights[ENTRY, cells].sum() == pytest.approx(1)
        assert grid.weights[EXIT, cells][-1] == 1
        assert not grid.weights[:, cells.start - PAD : cells.start].any()


@given(st.floats(3, 300))
def test_the_search_may_skip_only_a_short_stretch_at_the_end_of_any_word(ticks):
    lengths, settings = np.array([ticks]), PacedSettings()
    grid = lay_out(lengths, np.array([3]), settings).chained(lengths, np.zeros(1), settings)
    skipped = 1 - grid.progress[grid.weights[EXIT] > 0]
    assert skipped.min() == 0
    assert skipped.max() <= min(settings.entry_reach, 6 / ticks) + 1e-9
