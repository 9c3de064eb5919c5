from lipdrift.confidence.thresholds import threshold_for_streams


def test_a_smaller_vocabulary_listens_more_strictly():
    thresholds = [threshold_for_streams(words) for words in (1, 6, 8, 10, 500)]
    assert thresholds == [0.5, 0.5, 0.38, 0.3, 0.3]
