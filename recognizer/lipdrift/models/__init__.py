"""Models of a word, and the graph on which they are scored."""
