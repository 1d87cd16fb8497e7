"""A user's TFLite graph, between two affine layers. Its own operators and weights stay as given."""

from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from edge.arrays import Floats
from edge.errors import InputError
from edge.learn.outside.meaning import Meaning
from edge.learn.tflite import Graph, Op
from edge.model.predictor import Predictor

MAX_BYTES = 16 * 2**20
_TYPES = schema.TensorType.FLOAT32, schema.TensorType.INT8, schema.TensorType.UINT8


def read_network(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if len(data) > MAX_BYTES or data[4:8] != b"TFL3":
        raise InputError(f"{path} is not a .tflite file of up to {MAX_BYTES >> 20} MiB.")
    return data


class Outside:
    def __init__(self, data: bytes) -> None:
        try:
            Predictor(data)  # LiteRT verifies the file, which the schema's reader does not
        except InputError:
            raise InputError("The network's .tflite file is damaged.") from None
        self._data, main = data, schema.ModelT.InitFromPackedBuf(data).subgraphs[0]
        ends = [main.tensors[index] for index in (*main.inputs, *main.outputs)]
        if len(main.inputs) != 1 or len(ends) != 2 or any(end.type not in _TYPES for end in ends):
            raise InputError("The network must have one input and one output, in float32 or int8.")
        self.width, self.outputs = (int(np.prod(end.shape[1:])) for end in ends)
        quantized = ends[1].type != schema.TensorType.FLOAT32
        self.output_step = float(ends[1].quantization.scale[0]) if quantized else 0.0

    def bare(self) -> Predictor:
        """From its own inputs to its own outputs, as floats."""
        graph = Graph(self._data)
        inputs = graph.tensor("inputs", self.width)
        predict = Predictor(graph.finish(inputs, graph.given_network(inputs, self.outputs)))
        rows = np.linspace(0, 1, 3 * self.width).reshape(3, -1)
        try:
            together, alone = predict(rows), np.vstack([predict(row[None]) for row in rows])
            if together.shape != alone.shape or not np.allclose(together, alone, 1e-3, 1e-4, True):
                raise ValueError("a row's answer depends on the others")
        except (RuntimeError, ValueError) as error:
            raise InputError(
                f"The network cannot run on a batch of rows ({str(error)[:200]}). Export it with "
                "a free batch size, no state and only TFLite's built-in operators."
            ) from None
        return predict

    def as_predictor(self, meaning: Meaning) -> bytes:
        """From a regressor x to the change: out = G·y(k+1) + H·x + c, solved for y(k+1) - y(k)."""
        graph, layout = Graph(self._data), meaning.layout
        inputs = graph.tensor("inputs", layout.width)

        def affine(x: int, weights: Floats, bias: Floats | None = None) -> int:
            return graph.dense(x, graph.constant(weights), bias)

        out = graph.given_network(affine(inputs, *meaning.on_regressor(meaning.rows)), self.outputs)
        inverse, (known, constants) = (
            np.linalg.inv(meaning.coming),
            meaning.on_regressor(meaning.gives),
        )
        rest = -inverse @ known - np.eye(layout.zones, layout.width)
        change = graph.apply(
            Op.ADD, affine(out, inverse, -inverse @ constants), affine(inputs, rest)
        )
        return graph.finish(inputs, change)
