"""Words and their spellings, grammars, and the sentences among results."""
