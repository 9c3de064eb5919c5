"""From scores to confidences, and from confidences to whether a word counts."""
