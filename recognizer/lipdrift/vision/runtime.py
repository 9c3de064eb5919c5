"""Running the face models on LiteRT.

The attention mesh holds custom operators that LiteRT lacks. They only move data between two
ordinary networks, so the model is cut into those two, and `mesh.py` does the moving.
"""

import functools
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import flatbuffers
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from lipdrift.arrays import Floats
from lipdrift.vision.models import DETECTOR, MESH, ensure_models

_PARTS = {
    "detector": (DETECTOR, "input", ("regressors", "classificators")),
    "mesh": (MESH, "input_1", ("p_re_lu_3", "output_mesh", "conv_faceflag")),
    "lips": (MESH, "transform_tensor_bilinear_v2", ("conv_lips",)),
}
_loading = threading.Lock()


class Model:
    """One of the parts `detector`, `mesh` and `lips`, for one thread at a time."""

    def __init__(self, part: str) -> None:
        with _loading:
            self._interpreter = _interpreter(_content(part))
        self._input = self._interpreter.get_input_details()[0]["index"]
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def __call__(self, values: Floats) -> list[Floats]:
        """The outputs for one float32 input. Neither has a batch axis."""
        self._interpreter.set_tensor(self._input, values[None])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(output)[0] for output in self._outputs]


def _interpreter(content: bytes) -> Any:
    interpreter = Interpreter(model_content=content, num_threads=1)
    interpreter.allocate_tensors()
    return interpreter


@functools.cache
def _content(part: str) -> bytes:
    file, source, outputs = _PARTS[part]
    content = _cut((ensure_models() / file).read_bytes(), source, outputs)
    # LiteRT announces its first interpreter on standard error, and has no setting against it.
    with _standard_error_closed():
        _interpreter(content)
    return content


@contextmanager
def _standard_error_closed() -> Iterator[None]:
    original, null = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(null, 2)
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)
        os.close(null)


def _cut(content: bytes, source: str, outputs: Sequence[str]) -> bytes:
    """The part of a model that computes the tensors `outputs` from the tensor `source`."""
    model = schema.ModelT.InitFromPackedBuf(content, 0)
    graph = model.subgraphs[0]
    index = {tensor.name.decode(): number for number, tensor in enumerate(graph.tensors)}
    graph.inputs, graph.outputs = [index[source]], [index[name] for name in outputs]

    needed, kept = set(graph.outputs), []
    for operator in reversed(graph.operators):
        if needed.intersection(operator.outputs) - {index[source]}:
            needed.update(operator.inputs)
            kept.append(operator)
    graph.operators = kept[::-1]

    codes = sorted({operator.opcodeIndex for operator in kept})
    model.operatorCodes = [model.operatorCodes[code] for code in codes]
    for operator in kept:
        operator.opcodeIndex = codes.index(operator.opcodeIndex)

    builder = flatbuffers.Builder(len(content))
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())
