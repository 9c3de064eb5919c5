"""Training and evaluation of lipdrift banks."""
