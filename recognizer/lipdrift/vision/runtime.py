"""Runs the face models on LiteRT.

The attention mesh holds custom operators that LiteRT lacks. They only move data between two
ordinary networks, so the model is cut into those two, and `mesh.py` does the moving.
"""

import functools
import importlib
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import flatbuffers
import numpy as np

from lipdrift.numeric.arrays import Floats
from lipdrift.vision.models import DETECTOR, MESH, ModelsError, ensure_models

_PARTS = {
    "detector": (DETECTOR, "input", ("regressors", "classificators")),
    "mesh": (MESH, "input_1", ("p_re_lu_3", "output_mesh", "conv_faceflag")),
    "lips": (MESH, "transform_tensor_bilinear_v2", ("conv_lips",)),
}
_loading = threading.Lock()


class Model:
    """One of the parts `detector`, `mesh` and `lips`, for one thread at a time.

    Given `points`, the mesh computes those landmarks alone, in that order.
    """

    def __init__(self, part: str, points: tuple[int, ...] = ()) -> None:
        with _loading:
            self._interpreter = _interpreter(_content(part, points))
        self._input = self._interpreter.get_input_details()[0]["index"]
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def __call__(self, values: Floats) -> list[Floats]:
        """The outputs for one float32 input. Neither has a batch axis."""
        self._interpreter.set_tensor(self._input, values[None])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(output)[0] for output in self._outputs]


def _litert(module: str) -> Any:
    """A module of LiteRT, imported late so that a machine without it can use all else."""
    try:
        return importlib.import_module(f"ai_edge_litert.{module}")
    except ImportError as error:
        raise ModelsError(
            f"tracking a face needs the package ai-edge-litert ({error}), which has no build for "
            "Intel Macs: there, use --mouth-only, or .take files from another machine"
        ) from error


def _interpreter(content: bytes) -> Any:
    interpreter = _litert("interpreter").Interpreter(model_content=content, num_threads=1)
    interpreter.allocate_tensors()
    return interpreter


@functools.cache
def _content(part: str, points: tuple[int, ...]) -> bytes:
    file, source, outputs = _PARTS[part]
    schema = _litert("schema_py_generated")
    model = schema.ModelT.InitFromPackedBuf((ensure_models() / file).read_bytes(), 0)
    _cut(model, source, outputs)
    _widen_slopes(model)
    if points:
        _keep_points(model, points)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    content = bytes(builder.Output())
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


def _cut(model: Any, source: str, outputs: Sequence[str]) -> None:
    """Keep only what computes the tensors `outputs` from the tensor `source`."""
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


def _widen_slopes(model: Any) -> None:
    """Repeat each PReLU's slopes along a row of its input, which changes no result.

    XNNPACK makes one call for each stretch that the slopes cover: a row, then, and not a pixel.
    """
    graph = model.subgraphs[0]
    prelu = _litert("schema_py_generated").BuiltinOperator.PRELU
    maker = {operator.outputs[0]: operator for operator in graph.operators}
    for operator in graph.operators:
        if model.operatorCodes[operator.opcodeIndex].deprecatedBuiltinCode == prelu:
            image, slopes = operator.inputs
            stored = graph.tensors[maker[slopes].inputs[0]]  # as float16, before it is converted
            _, _, width, channels = graph.tensors[image].shape
            buffer = model.buffers[stored.buffer]
            buffer.data = np.tile(buffer.data, width)
            stored.shape = graph.tensors[slopes].shape = [1, width, channels]


def _keep_points(model: Any, points: Sequence[int]) -> None:
    """Drop the other landmarks from the mesh's last layer, which holds most of its weights."""
    tensors = {tensor.name.decode(): tensor for tensor in model.subgraphs[0].tensors}
    rows = 3 * len(points)
    for name in "output_mesh/Kernel", "output_mesh/Bias":
        stored, converted = tensors[name], tensors[f"{name}_dequantize"]
        buffer = model.buffers[stored.buffer]
        buffer.data = buffer.data.reshape(stored.shape[0] // 3, -1)[list(points)].ravel()
        stored.shape = converted.shape = [rows, *stored.shape[1:]]
    tensors["output_mesh"].shape = [1, 1, 1, rows]
