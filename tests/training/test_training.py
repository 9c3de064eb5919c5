from dataclasses import replace

import numpy as np
import pytest

from lipdrift.bank.file import load_bank, save_bank
from lipdrift.confidence.calibration import DEFAULT_THRESHOLD, default_calibration
from lipdrift.errors import LipdriftError
from lipdrift.language.words import BACKGROUND
from lipdrift.measurements import Measurements
from lipdrift_training import Take, TrainingOptions, evaluate, load_takes, read_dataset, train
from lipdrift_training.fitting.paced.background import MOST_FILLERS
from tests.speech import ALIEN, WORDS, accepted, finals, hear, hide, labelled, speak, takes, taught

each_model = pytest.mark.parametrize("model", ["paced", "paper"])


def altered(originals, change):
    """The takes, with `change` applied to each one's values."""
    return [
        replace(take, recording=Measurements.from_matrix(change(take.recording.values), 25))
        for take in originals
    ]


def accuracy(bank, tests=None):
    return evaluate(bank, tests or takes(count=2, seed=9, kind=bank.kind)).accuracy


@each_model
def test_the_same_seed_gives_the_same_file_for_any_number_of_jobs(model, tmp_path):
    files = []
    for seed, jobs in [(1, 1), (1, 3), (2, 1)]:
        options = TrainingOptions(model=model, seed=seed, jobs=jobs)
        save_bank(train(takes(WORDS[:2], 3, kind="lips"), options).bank, tmp_path / "words.bank")
        files.append((tmp_path / "words.bank").read_bytes())
    assert files[0] == files[1] != files[2]


def test_training_reports_its_progress_its_accuracy_and_why_it_stopped():
    steps = []
    training = train(takes(count=2), progress=lambda *step: steps.append(step))
    assert steps == [(done, len(steps)) for done in range(1, len(steps) + 1)] != []
    assert (training.accuracy, training.look_alikes) == (1, ())
    assert training.stopped.startswith("EM ")


def test_two_names_for_one_movement_are_reported_as_look_alikes():
    twins = [replace(take, word="twin") for take in takes(["up"], seed=1)]
    training = train(takes(["up", "down"]) + twins)
    assert [pair[:2] for pair in training.look_alikes] == [("twin", "up")]
    assert training.accuracy < 1


@pytest.mark.parametrize("kind", ["vector", "lips", "mouth"])
def test_one_take_of_each_word_is_enough(kind):
    training = train(takes(count=1, kind=kind))
    assert training.accuracy is None
    assert accuracy(training.bank) == 1
    recording, _ = speak(1, "up", 1, "light", 1, kind=kind)
    assert accepted(hear(training.bank, recording)) == ["up", "light"]


@pytest.mark.parametrize("count", [1, 4])
def test_a_bank_of_one_word_accepts_it_and_refuses_another(count):
    bank = train(takes(["up"], count)).bank
    assert accepted(hear(bank, speak(1, "up", 1, ALIEN, 1)[0])) == ["up"]


def test_tightly_cut_takes_work_hands_free():
    bank = train(takes(rest=0, kind="lips")).bank
    recording, _ = speak(1, "up", 3, "light", 1, kind="lips")
    assert [result.word for result in finals(hear(bank, recording))] == ["up", "light"]


@each_model
@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda x: np.hstack([x, 0 * x[:, :1], 7 + 0 * x[:, :1]]), id="constant"),
        pytest.param(lambda x: np.hstack([x, x]), id="repeated"),
        pytest.param(lambda x: x * [1e-9, 1e9, 1, 1, 1, 1] + [0, 0, 1e3, 0, 0, 0], id="scaled"),
        pytest.param(lambda x: np.tile(x, 20), id="wide"),
    ],
)
def test_awkward_columns_do_no_harm(change, model):
    options = TrainingOptions(model=model, quick=True)
    bank = train(altered(takes(rest=0), change), options).bank
    assert accuracy(bank, altered(takes(count=2, seed=9, rest=0), change)) == 1


@each_model
@pytest.mark.parametrize("frames", [1, 2, 3])
def test_very_short_takes_give_a_working_bank(frames, model, tmp_path):
    short = altered(takes(count=3, rest=0), lambda values: values[3::3][:frames])
    save_bank(train(short, TrainingOptions(model=model)).bank, tmp_path / "short.bank")
    outcomes = evaluate(load_bank(tmp_path / "short.bank"), short).outcomes
    assert all(outcome.predicted and 0 <= outcome.confidence <= 1 for outcome in outcomes)
    assert frames == 1 or sum(outcome.right for outcome in outcomes) > len(outcomes) / 2


@each_model
def test_takes_that_never_move_give_a_bank_that_is_sure_of_nothing(model):
    still = altered(takes(count=2), np.ones_like)
    outcomes = evaluate(train(still, TrainingOptions(model=model)).bank, still).outcomes
    assert not any(outcome.accepted for outcome in outcomes)


def test_words_are_learned_from_spans_of_one_recording_with_a_lost_face():
    spans = labelled(*[item for word in WORDS * 3 for item in (0.4, word)], 2)
    recording = hide(spans[0].recording, spans[-1].end + 0.2, spans[-1].end + 1.2)
    training = train([replace(take, recording=recording) for take in spans])
    assert training.accuracy == accuracy(training.bank) == 1


def mumble(seed):
    recording, _ = speak(0.6, "up", 0.6, seed=seed)
    return replace(recording, values=recording.values * np.float32([1, 1, 1, 1, 0.3, 0.3]))


def test_background_takes_are_no_word_and_teach_the_bank_what_to_refuse():
    background = [Take(BACKGROUND, mumble(seed)) for seed in range(1, 9)]
    wary = train(takes() + background).bank
    assert wary.words == WORDS
    naive, informed = (finals(hear(bank, mumble(0), single=True))[0] for bank in (taught(), wary))
    assert informed.confidence < naive.confidence
    assert accuracy(wary) == 1


def test_two_spellings_of_a_word_are_one_word():
    spellings = ["caf\u00e9  noir", "cafe\u0301 noir"]
    same = [replace(t, word=word) for t, word in zip(takes(["up"], 2), spellings, strict=True)]
    assert train(same).bank.words == ("caf\u00e9 noir",)


@pytest.mark.parametrize("count", [1, 3])
def test_a_bank_gains_a_word_without_its_own_takes(count):
    bank = train(takes(["left"], count), base=taught()).bank
    assert bank.words == (*WORDS, "left")
    assert accuracy(bank, takes(bank.words, 2, seed=9)) == 1
    assert accepted(hear(bank, speak(1, "left", 1, "up", 1)[0])) == ["left", "up"]


def test_a_bank_adapts_to_a_speaker_who_moves_differently():
    def other(**settings):
        return altered(takes(**settings), lambda values: np.roll(values, 2, axis=1))

    adapted, tests = train(other(count=2), base=taught()).bank, other(count=2, seed=9)
    assert adapted.words == WORDS
    assert accuracy(taught(), tests) < accuracy(adapted, tests) == 1


UP = speak(0.5, "up", 0.5)[0]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([], "no takes"),
        ([Take(BACKGROUND, UP)], "no takes"),
        ([Take(" ", UP)], "empty"),
        ([Take("up", UP), *takes(count=1, kind="lips")], "train on one kind"),
        ([Take("up", hide(UP, 0, 9))], "no frame with a face"),
        ([Take("up", UP, 5, 6)], "no face between"),
        ([Take("up", replace(UP, values=UP.values * np.nan))], "not finite"),
        ([Take("up", replace(UP, times=-UP.times))], "times do not rise"),
    ],
)
def test_unusable_takes_are_refused_with_the_cause(given, message):
    with pytest.raises(LipdriftError, match=message):
        train(given)


@pytest.mark.parametrize(
    ("kind", "model", "message"), [("lips", "paced", "bank reads"), ("vector", "paper", "afresh")]
)
def test_a_bank_that_cannot_be_added_to_says_why(kind, model, message):
    with pytest.raises(LipdriftError, match=message):
        train(takes(count=1), base=taught(kind, model))


def test_adding_a_take_keeps_a_given_threshold_and_the_count_of_takes_but_claims_no_accuracy():
    base = train(takes(count=3), TrainingOptions(threshold=0.77)).bank
    for count in (1, 2):
        bank = train(takes(["up"], count, seed=5), base=base).bank
        assert bank.threshold == 0.77
        assert (bank.accuracy, bank.held_out) == (None, None) != (base.accuracy, base.held_out)
        assert bank.networks.word_facts(bank.rate)["Takes"] == [3, 3, 3 + count, 3]


def test_adding_a_take_raises_a_threshold_that_was_found_for_the_earlier_networks():
    base = replace(taught(), threshold=0.6, sentence_threshold=0.3)
    bank = train(takes(["up"], 1, seed=5), base=base).bank
    assert (bank.threshold, bank.sentence_threshold) == (DEFAULT_THRESHOLD, 0.3)


@pytest.mark.parametrize(("around", "tuned"), [(0.6, False), ("left right", True)])
def test_the_search_is_tuned_for_words_amid_talk_but_not_for_words_amid_rest(around, tuned):
    said = (
        labelled(around, word, around, kind="lips", seed=(turn, place))
        for turn in range(3)
        for place, word in enumerate(WORDS)
    )
    talk = Take(BACKGROUND, speak("left right " * 5, kind="lips")[0])  # as ends the page's lesson
    bank = train([*(take for own in said for take in own if take.word in WORDS), talk]).bank
    assert bank.networks.search_tuning.offsets.any() == tuned


def test_background_takes_added_to_a_bank_teach_it_what_to_refuse():
    wary = taught()
    for _ in range(3):  # however often, the fillers stay bounded
        wary = train([Take(BACKGROUND, mumble(seed)) for seed in range(1, 30)], base=wary).bank
    naive, informed = (finals(hear(bank, mumble(0), single=True))[0] for bank in (taught(), wary))
    assert informed.confidence < naive.confidence
    assert (wary.words, accuracy(wary)) == (WORDS, 1)


def test_added_background_is_bounded_and_never_evicts_the_first_fillers_or_those_of_talk():
    bank, first = taught("lips"), taught("lips").networks.background
    assert len(first) > 1 + MOST_FILLERS
    for seed in range(3):
        talk = speak("left right " * 40, kind="lips", seed=seed)[0]
        bank = train([Take("_background", talk)], TrainingOptions(quick=True), base=bank).bank
    np.testing.assert_array_equal(bank.networks.background[: len(first)], first)
    assert len(bank.networks.background) == 1 + 3 * MOST_FILLERS


def test_a_series_whose_quiet_part_tells_its_class_is_learned_whole():
    def series(seed):
        rows = np.random.default_rng(seed).normal(0, 0.01, (3, 90, 1))
        rows[:, 60:75] += 3 * np.sin(np.arange(15))[:, None]
        rows[:, 10:40] += 0.2 * np.arange(3)[:, None, None] * np.hanning(30)[:, None]
        return [
            Take(name, Measurements.from_matrix(own)) for name, own in zip("abc", rows, strict=True)
        ]

    given = [take for seed in range(4) for take in series(seed)]
    assert accuracy(train(given).bank, series(9)) == 1
    for unvalidated in train(given, TrainingOptions(quick=True)), train(series(0)):
        assert (unvalidated.bank.networks.words.ticks == 90).all()
        assert accuracy(unvalidated.bank, series(9)) == 1


def test_ends_that_hold_only_noise_are_left_out_as_rest():
    bank = train(takes(), TrainingOptions(quick=True)).bank
    assert max(bank.networks.word_facts(bank.rate)["Seconds"]) < 0.8


def test_spellings_of_one_word_are_merged_unless_they_are_to_be_kept():
    given = [replace(take, word=word) for take, word in zip(takes(), ["up", "Up."], strict=False)]
    merged, kept = train(given), train(given, words=["up", "Up."])
    assert (merged.bank.words, len(merged.warnings)) == (("up",), 1)
    assert (kept.bank.words, kept.warnings) == (("Up.", "up"), ())


def test_a_small_signal_on_a_large_offset_is_read():
    def offset(values):
        return 1e8 + values.astype(np.float64)

    bank = train(altered(takes(count=2, rest=0), offset), TrainingOptions(quick=True)).bank
    assert accuracy(bank, altered(takes(count=2, seed=9, rest=0), offset)) == 1


def test_takes_of_thousands_of_frames_are_learned():
    slow = {"rest": 0, "fps": 4000}
    bank = train(takes(WORDS[:2], 2, **slow), TrainingOptions(quick=True)).bank
    assert bank.networks.words.ticks.min() > 2000
    assert accuracy(bank, takes(WORDS[:2], 1, seed=9, **slow)) == 1


def test_features_of_a_face_are_not_silently_ignored_for_other_data():
    (warning,) = train(takes(count=1), TrainingOptions(features="contour", quick=True)).warnings
    assert "features=contour is for whole faces" in warning


def test_a_quick_bank_of_sensors_hears_more_than_with_the_confidences_of_lips(data):
    given, tested = (
        load_takes(read_dataset(data / f"uea/ArticularyWordRecognition_{part}.ts"))
        for part in ("TRAIN", "TEST")
    )
    bank = train(given, TrainingOptions(quick=True)).bank
    uncalibrated = replace(bank, single=default_calibration(bank.networks))
    assert bank.accuracy is None
    assert evaluate(bank, tested).heard > evaluate(uncalibrated, tested).heard + 0.25


def test_a_single_sensor_is_heard_although_its_scores_are_small():
    def gestures(seed):
        rng = np.random.default_rng(seed)
        for word, turn in [("left", -1), ("right", 1)] * 5:
            wave = np.sin(turn * np.linspace(0, 2 * np.pi, rng.integers(40, 60)))
            values = rng.normal(np.pad(wave, 60), 0.02)[:, None]
            yield Take(word, Measurements.from_matrix(values, 100))

    assert evaluate(train([*gestures(0)]).bank, [*gestures(1)]).heard > 0.5
