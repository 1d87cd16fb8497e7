"""The TFLite interpreter, run on a batch of rows."""

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from edge.arrays import Floats
from edge.errors import InputError

FILE_NAME = "predictor.tflite"
DESCRIPTION = "thermedge predictor"
"""Every graph that a fit writes has this as its description."""


class Predictor:
    """A law asks for one row and for a plan's in turn. Resizing is slow, so each has its own."""

    def __init__(self, graph: bytes) -> None:
        self._single, self._batch = _Interpreter(graph), _Interpreter(graph)
        self.width = self._single.width

    def __call__(self, rows: Floats) -> Floats:
        return self._single(rows) if len(rows) == 1 else self._batch(rows)


class _Interpreter:
    def __init__(self, graph: bytes) -> None:
        try:
            # The graph is too small to gain from XNNPACK, which also prints as it starts.
            self._interpreter = Interpreter(
                model_content=graph,
                experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
            )
        except ValueError as error:
            raise InputError(f"The bundle's TFLite file is damaged: {error}") from error
        given = self._interpreter.get_input_details()[0]
        self._input, self.width = given["index"], int(np.prod(given["shape"][1:]))
        self._output = self._interpreter.get_output_details()[0]["index"]
        self._shape: tuple[int, ...] = ()

    def __call__(self, rows: Floats) -> Floats:
        interpreter = self._interpreter
        if rows.shape != self._shape:
            interpreter.resize_tensor_input(self._input, rows.shape)
            interpreter.allocate_tensors()
            self._shape = rows.shape
        interpreter.set_tensor(self._input, rows.astype(np.float32))
        interpreter.invoke()
        return interpreter.get_tensor(self._output)
