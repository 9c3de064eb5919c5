"""Writing files safely, and where lipdrift keeps its own."""
