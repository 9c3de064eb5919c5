"""The modules whose names the manual lists."""

MODULES = (
    "lipdrift",
    "lipdrift.client",
    "lipdrift.diffusion",
    "lipdrift.inputs",
    "lipdrift.perceptrons",
    "lipdrift.speaking",
    "lipdrift.teaching",
    "lipdrift.vision",
    "lipdrift_server",
    "lipdrift_training",
    "lipdrift_training.classifier",
    "lipdrift_training.datasets",
    "lipdrift_training.diffusion",
    "lipdrift_training.perceptrons",
    "lipdrift_training.reproduce",
    "lipdrift_training.speaking",
    "lipdrift_training.store",
)
