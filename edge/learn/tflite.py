"""Write a network as a TFLite graph, with its layers' weights in int8."""

from collections.abc import Sequence
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from edge.arrays import Floats
from edge.learn.heat import LEAST_GAIN
from edge.learn.network import NETWORK_FILE, Network, to_int8
from edge.model.manifest import Layout
from edge.model.predictor import DESCRIPTION, FILE_NAME

Op = schema.BuiltinOperator
ACTIVATIONS = {"relu": Op.RELU, "tanh": Op.TANH, "logistic": Op.LOGISTIC, "identity": None}
"""By scikit-learn's names."""


def files_of(network: Network, layout: Layout, int8: bool) -> dict[str, bytes]:
    """What a bundle stores of a network: its graph, and its arrays for adaptation."""
    return {FILE_NAME: write_graph(network, layout, int8), NETWORK_FILE: network.to_bytes()}


def write_graph(network: Network, layout: Layout, int8: bool) -> bytes:
    """The linear path stays in float32, as rounding it would move the slow poles.

    So would float32 itself, on temperatures that nearly cancel. The graph therefore first takes
    the differences between their lags, which is exact.
    """
    graph, differences = Graph(), np.eye(layout.width)
    lags, weights = layout.temperatures, graph.int8_weights if int8 else graph.constant
    differences[lags, lags] -= np.eye(lags.stop, k=-layout.zones)
    inputs = graph.tensor("inputs", layout.width)
    x = graph.apply(Op.ADD, inputs, graph.constant(-network.centre))
    x = graph.dense(x, graph.constant(differences))

    def on_x(matrix: Floats, bias: Floats | None = None) -> int:
        return graph.dense(x, graph.constant(matrix @ np.linalg.inv(differences)), bias)

    change = on_x(network.linear, network.bias)
    if not network.hidden.size:
        return graph.finish(inputs, change)
    features = on_x(network.features)
    if network.bounds.size:
        for code, bound in zip((Op.MAXIMUM, Op.MINIMUM), network.bounds, strict=True):
            features = graph.apply(code, features, graph.constant(bound))
        change = graph.apply(Op.ADD, change, graph.dense(features, graph.constant(network.skip)))
    totals = graph.dense(features, weights(network.hidden), network.hidden_bias)
    units = graph.apply(Op.RELU if network.relu else Op.TANH, totals)
    heats = graph.dense(units, weights(network.added))
    if network.gains.size:
        gains = graph.dense(units, weights(network.gains), network.gain_bias)
        least = graph.constant(np.full(len(network.gains), LEAST_GAIN - 1))
        swings = on_x(network.swings)
        gained = graph.apply(Op.MUL, graph.apply(Op.MAXIMUM, gains, least), swings)
        heats = graph.apply(Op.ADD, heats, gained)
        wasted = graph.dense(graph.apply(Op.MUL, swings, swings), graph.constant(network.waste))
        change = graph.apply(Op.ADD, change, wasted)
    mixed = graph.dense(heats, graph.constant(network.mixing))
    return graph.finish(inputs, graph.apply(Op.ADD, change, mixed))


def write_classifier(weights: Sequence[Floats], biases: Sequence[Floats]) -> bytes:
    """One ReLU layer, then a score for each class. Weights have a row for each unit."""
    graph = Graph()
    inputs = graph.tensor("inputs", weights[0].shape[1])
    units = graph.apply(Op.RELU, graph.dense(inputs, graph.int8_weights(weights[0]), biases[0]))
    return graph.finish(inputs, graph.dense(units, graph.int8_weights(weights[1]), biases[1]))


def write_perceptron(layers: Sequence[tuple[Floats, Floats]], activation: str) -> bytes:
    """In float32. Each layer's weights have a row for each input."""
    graph, code = Graph(), ACTIVATIONS[activation]
    x = inputs = graph.tensor("inputs", len(layers[0][0]))
    for depth, (weights, biases) in enumerate(layers):
        x = graph.apply(code, x) if depth and code is not None else x
        x = graph.dense(x, graph.constant(weights.T), biases)
    return graph.finish(inputs, x)


class Graph:
    """Tensors are known by their index. Those that carry data have a row for each sample."""

    def __init__(self, given: bytes | None = None) -> None:
        """A `given` graph's tensors keep their indices, and `given_network` runs it."""
        model: Any = schema.ModelT(3, [], [schema.SubGraphT([])], buffers=[schema.BufferT()])
        if given:
            model = schema.ModelT.InitFromPackedBuf(given)
            for buffer in (each for each in model.buffers if each.offset > 1):  # past the graph
                buffer.data = np.frombuffer(given, np.uint8, buffer.size, buffer.offset)
                buffer.offset = buffer.size = 0
        self._given, *self._called = model.subgraphs
        self._tensors: list[schema.TensorT] = self._given.tensors
        self._buffers: list[schema.BufferT] = model.buffers
        self._operators: list[schema.OperatorT] = []
        self._codes: list[schema.OperatorCodeT] = model.operatorCodes

    def given_network(self, x: int, outputs: int) -> int:
        """It takes and gives rows of floats, whatever its own shapes and types."""
        (first,), (last,) = self._given.inputs, self._given.outputs
        shape = [-1, *self._shape(first)[1:]]
        if self._tensors[first].type == schema.TensorType.FLOAT32:
            self._reshape(x, shape, first)
        else:
            shaped = self._reshape(x, shape, self._new("shaped", shape=[1, *shape[1:]]))
            self._operate(Op.QUANTIZE, [shaped], first)
        self._operators += self._given.operators
        if self._tensors[last].type != schema.TensorType.FLOAT32:
            widened = self._new("widened", shape=list(self._shape(last)))
            last = self._operate(Op.DEQUANTIZE, [last], widened, version=2)
        return self._reshape(last, [-1, outputs], self.tensor("given", outputs))

    def tensor(self, name: str, width: int) -> int:
        return self._new(name=name, shape=[1, width], shapeSignature=[-1, width])

    def constant(self, values: Floats) -> int:
        return self._stored(values.astype("<f4"))

    def int8_weights(self, weights: Floats) -> int:
        """An int8 operand would make TFLite round the activations too, so it is widened first."""
        codes, scales = to_int8(weights)
        rounding = schema.QuantizationParametersT(scale=list(scales), zeroPoint=[0] * len(scales))
        stored = self._stored(codes, type=schema.TensorType.INT8, quantization=rounding)
        widened = self._new(name="weights", shape=list(weights.shape))
        return self._operate(Op.DEQUANTIZE, [stored], widened, version=5)

    def dense(self, x: int, weights: int, bias: Floats | None = None) -> int:
        width = self._shape(weights)[0]
        operands = [x, weights, self.constant(np.zeros(width) if bias is None else bias)]
        return self._operate(Op.FULLY_CONNECTED, operands, self.tensor("dense", width))

    def apply(self, code: int, x: int, *others: int) -> int:
        return self._operate(code, [x, *others], self.tensor("mapped", self._shape(x)[1]))

    def finish(self, inputs: int, outputs: int) -> bytes:
        self._tensors[outputs].name = "outputs"
        main = schema.SubGraphT(self._tensors, [inputs], [outputs], self._operators, "main")
        model = schema.ModelT(3, self._codes, [main, *self._called], DESCRIPTION, self._buffers)
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())

    def _shape(self, tensor: int) -> list[int]:
        shape = self._tensors[tensor].shape
        assert shape is not None
        return shape

    def _reshape(self, x: int, shape: list[int], result: int) -> int:
        wanted = self._stored(np.array(shape, "<i4"), type=schema.TensorType.INT32)
        return self._operate(Op.RESHAPE, [x, wanted], result)

    def _new(self, name: str, **fields: object) -> int:
        self._tensors.append(schema.TensorT(name=f"{name}_{len(self._tensors)}", **fields))
        return len(self._tensors) - 1

    def _stored(self, values: np.ndarray, **fields: object) -> int:
        self._buffers.append(schema.BufferT(np.frombuffer(values.tobytes(), np.uint8)))
        buffer = len(self._buffers) - 1
        return self._new("constant", shape=list(values.shape), buffer=buffer, **fields)

    def _operate(self, code: int, operands: list[int], result: int, version: int = 1) -> int:
        kind = schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code, version=version)
        self._codes.append(kind)
        operator = schema.OperatorT(len(self._codes) - 1, operands, [result])
        if code == Op.FULLY_CONNECTED:
            operator.builtinOptionsType = schema.BuiltinOptions.FullyConnectedOptions
            operator.builtinOptions = schema.FullyConnectedOptionsT()
        self._operators.append(operator)
        return result
