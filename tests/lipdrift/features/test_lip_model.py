from itertools import pairwise

import numpy as np
import pytest

from lipdrift.errors import LipdriftError
from lipdrift.features import lip_model
from lipdrift.features.lip_model import COLUMNS, LOOK_AHEAD, SPREADS, LipModel, shape_columns

MOUTH = np.array([0.46, 0.23, 0.23, 0.78, 0.05, 0.04, 0, 0.01, 0.07, 0.12])


@pytest.fixture(scope="module")
def model():
    return LipModel.bundled()


def moving(ticks, seed=0):
    steps = np.random.default_rng(seed).normal(size=(ticks, COLUMNS))
    return (MOUTH + SPREADS * np.sin(steps.cumsum(axis=0) / 2)).astype(np.float32)


def oracle(model, columns):
    scaled = columns.astype(np.float64) / SPREADS
    mean, means = scaled[0], []
    for count, row in enumerate(scaled, 1):
        means.append(mean := mean + (row - mean) / min(count, 50))
    change = np.diff(scaled, axis=0, prepend=scaled[:1])
    openings = 2 * np.sqrt(np.maximum(scaled[:, 4:6], 0) + 0.05) - 2
    layer = np.hstack([scaled - means, 2 * change, openings])
    for depth, matrix in enumerate([model.entry, *model.blocks]):
        held = np.vstack([layer[:1], layer[:1], layer])
        drive = np.hstack([held[:-2], held[1:-1], held[2:]]) @ matrix + model.biases[depth]
        layer = np.maximum(drive, 0) + (held[1:-1] if depth else 0)
    return layer @ model.readout + model.readout_bias


def test_the_kernel_agrees_with_plain_numpy(model):
    columns = moving(120)
    outputs = model.advance(model.start(), columns)
    np.testing.assert_allclose(outputs, oracle(model, columns), atol=2e-4)


@pytest.mark.parametrize("seed", range(5))
def test_chunks_with_a_stored_state_give_exactly_the_whole(model, seed):
    columns, state, parts = moving(90, seed), model.start(), []
    cuts = np.sort(np.random.default_rng(seed).integers(0, 91, 25))
    for start, end in pairwise([0, *cuts, 90]):
        parts.append(model.advance(state, columns[start:end]))
        state = state.astype(np.float64).astype(np.float32)
    np.testing.assert_array_equal(np.vstack(parts), model.advance(model.start(), columns))


@pytest.mark.parametrize("ticks", [0, 1, 6, 7, 70])
def test_skipping_ticks_leaves_exactly_the_state_that_running_them_does(model, ticks):
    run, skipped = model.start(), model.start()
    for seed in range(2):
        model.advance(run, moving(ticks, seed))
        model.skip(skipped, moving(ticks, seed))
        np.testing.assert_array_equal(skipped, run)


def test_it_looks_three_ticks_ahead_and_no_further(model):
    columns = moving(40)
    changed = np.vstack([columns[:20], moving(20, seed=1)])
    differs = (model.encode(columns) != model.encode(changed)).any(axis=1)
    assert differs.argmax() == 20 - LOOK_AHEAD
    assert LOOK_AHEAD / lip_model.RATE <= 0.12


@pytest.mark.parametrize("ticks", [0, 1, 2, 30])
def test_a_still_mouth_gives_one_output_from_the_first_tick(model, ticks):
    outputs = model.encode(np.tile(MOUTH, (ticks, 1)))
    assert outputs.shape == (ticks, model.outputs)
    assert (outputs == outputs[:1]).all()


def test_only_the_openings_count_by_their_level(model):
    columns, other_face = moving(60), np.where(np.isin(range(COLUMNS), (4, 5)), 0, 0.05)
    np.testing.assert_allclose(model.encode(columns + other_face), model.encode(columns), atol=1e-3)


def test_the_largest_values_that_a_frame_may_hold_give_finite_outputs(model):
    assert np.isfinite(model.encode(np.sign(moving(30) - MOUTH) * 1e12)).all()


def test_the_columns_ignore_a_contour_that_slides_or_shears_sideways():
    points = np.random.default_rng(0).normal(size=(40, 2))
    turned = points + np.repeat([[0.08, 0], [0.05, 0]], 20, axis=0)
    np.testing.assert_allclose(
        shape_columns(turned.ravel()), shape_columns(points.ravel()), atol=1e-6
    )


def test_tensors_give_the_same_model_back(model):
    copy = LipModel.from_tensors(model.tensors())
    np.testing.assert_array_equal(copy.encode(moving(20)), model.encode(moving(20)))


@pytest.mark.parametrize("name", ["entry", "blocks", "biases", "readout", "readout_bias"])
@pytest.mark.parametrize(
    "damage", [lambda t: t[..., 1:], lambda t: t * np.nan, lambda t: t + 1e4, lambda t: t[0], None]
)
def test_a_damaged_or_missing_tensor_is_refused(model, name, damage):
    tensors = model.tensors()
    tensor = tensors.pop(name)
    with pytest.raises(LipdriftError, match="lip model"):
        LipModel.from_tensors(tensors | ({name: damage(tensor)} if damage else {}))


def test_a_state_or_columns_of_another_size_are_refused(model):
    for state, columns in [(model.start()[1:], moving(3)), (model.start(), moving(3)[:, 1:])]:
        with pytest.raises(LipdriftError, match="values of state"):
            model.advance(state, columns)
