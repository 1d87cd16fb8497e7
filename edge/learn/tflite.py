"""Round a network's weights to int8, and write it as a TFLite graph."""

from collections.abc import Sequence

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from edge.arrays import Floats
from edge.learn.network import Network
from edge.learn.train import train
from edge.learn.windows import Windows

Op = schema.BuiltinOperator
REFIT_ITERATIONS = 12


def quantize(network: Network, windows: Windows) -> Network:
    """Round one layer at a time to int8, and train the weights that are still free after each."""
    for layer in ("hidden", "output") if network.weights.hidden.size else ():
        codes, scales = _to_int8(getattr(network.weights, layer))
        rounded = network.with_weights(**{layer: codes * scales[:, None]}).with_fixed(layer)
        network = train(rounded, windows, REFIT_ITERATIONS)
    return network


def write_graph(network: Network) -> bytes:
    """The linear path stays in float32, as rounding it would move the slow poles."""
    graph, w, scale_c = _Graph(), network.weights, network.scale_c
    inputs = graph.tensor("inputs", network.layout.width)
    x = graph.add(inputs, graph.constant(-network.centre))
    linear = graph.constant(scale_c * w.linear @ network.linear_features)
    change = graph.dense(x, linear, scale_c * w.bias)
    if w.hidden.size:
        scaling = network.hidden_features
        features = graph.dense(x, graph.constant(scaling), np.zeros(len(scaling)))
        totals = graph.dense(features, graph.int8_weights(w.hidden), w.hidden_bias)
        units = graph.apply(Op.RELU if network.structure == "paper" else Op.TANH, totals)
        correction = graph.dense(units, graph.int8_weights(scale_c * w.output), 0 * w.bias)
        change = graph.add(change, correction)
    return graph.finish(inputs, change)


def write_classifier(weights: Sequence[Floats], biases: Sequence[Floats]) -> bytes:
    """One ReLU layer, then a score for each class. Weights have a row for each unit."""
    graph = _Graph()
    inputs = graph.tensor("inputs", weights[0].shape[1])
    units = graph.apply(Op.RELU, graph.dense(inputs, graph.int8_weights(weights[0]), biases[0]))
    return graph.finish(inputs, graph.dense(units, graph.int8_weights(weights[1]), biases[1]))


def _to_int8(weights: Floats) -> tuple[np.ndarray, Floats]:
    scales = np.maximum(np.abs(weights).max(axis=1), 1e-20) / 127
    return np.round(weights / scales[:, None]).astype(np.int8), scales


class _Graph:
    """Tensors are known by their index. Those that carry data have a row for each sample."""

    def __init__(self) -> None:
        self._tensors: list[schema.TensorT] = []
        self._buffers = [schema.BufferT()]
        self._operators: list[schema.OperatorT] = []
        self._codes: list[schema.OperatorCodeT] = []

    def tensor(self, name: str, width: int) -> int:
        return self._new(name=name, shape=[1, width], shapeSignature=[-1, width])

    def constant(self, values: Floats) -> int:
        return self._stored(values.astype("<f4"))

    def int8_weights(self, weights: Floats) -> int:
        """An int8 operand would make TFLite round the activations too, so it is widened first."""
        codes, scales = _to_int8(weights)
        rounding = schema.QuantizationParametersT(scale=list(scales), zeroPoint=[0] * len(scales))
        stored = self._stored(codes, type=schema.TensorType.INT8, quantization=rounding)
        widened = self._new(name="weights", shape=list(weights.shape))
        return self._operate(Op.DEQUANTIZE, [stored], widened, version=5)

    def dense(self, x: int, weights: int, bias: Floats) -> int:
        operands = [x, weights, self.constant(bias)]
        return self._operate(Op.FULLY_CONNECTED, operands, self.tensor("dense", len(bias)))

    def add(self, x: int, y: int) -> int:
        return self.apply(Op.ADD, x, y)

    def apply(self, code: int, x: int, *others: int) -> int:
        shape = self._tensors[x].shape
        assert shape
        return self._operate(code, [x, *others], self.tensor("mapped", shape[1]))

    def finish(self, inputs: int, outputs: int) -> bytes:
        self._tensors[outputs].name = "outputs"
        main = schema.SubGraphT(self._tensors, [inputs], [outputs], self._operators, "main")
        model = schema.ModelT(3, self._codes, [main], "thermedge predictor", self._buffers)
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())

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
