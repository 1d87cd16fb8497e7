"""Train a network for the coil in Keras, and convert it. It needs TensorFlow, and not thermedge.

    python coil_keras.py LOG.csv...

The logs are those of `thermedge ablate coil.toml`. It writes coil-int8.tflite, which is fully int8,
and coil-float.tflite, whose batch size is fixed at one. docs/research.md runs them.
"""

import sys
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow import keras

PERIOD = 5
"""In rows of the log, which are a second apart."""


def examples(log: str) -> tuple[np.ndarray, np.ndarray]:
    """--rows "(y(k)-33)/10, y(k)-y(k-2), u(k-2), u(k-3), u(k-4), u(k-5)" --gives "y(k+1)-y(k)" """
    table = np.loadtxt(log, delimiter=",", skiprows=1)
    periods = table[: len(table) // PERIOD * PERIOD].reshape(-1, PERIOD, 3)
    y, u = periods[:, 0, 1], periods[:, :, 2].mean(axis=1)
    k = np.arange(5, len(y) - 1)
    rows = np.c_[(y[k] - 33) / 10, y[k] - y[k - 2], u[k - 2], u[k - 3], u[k - 4], u[k - 5]]
    return rows, y[k + 1] - y[k]


def converter(model: keras.Model, batch_size: int | None) -> tf.lite.TFLiteConverter:
    inputs = keras.Input(model.input_shape[1:], batch_size)
    return tf.lite.TFLiteConverter.from_keras_model(keras.Model(inputs, model(inputs)))


rows, changes = (
    np.concatenate(part, dtype="float32") for part in zip(*map(examples, sys.argv[1:]), strict=True)
)
keras.utils.set_random_seed(0)
hidden = [keras.layers.Dense(16, "tanh"), keras.layers.Dense(16, "relu")]
model = keras.Sequential([keras.Input(rows.shape[1:]), *hidden, keras.layers.Dense(1)])
rate = keras.optimizers.schedules.CosineDecay(0.01, 6000)
model.compile(keras.optimizers.Adam(rate), "mse", steps_per_execution=1000)
batches = tf.data.Dataset.from_tensor_slices((rows, changes)).shuffle(10_000).repeat().batch(64)
model.fit(batches, steps_per_epoch=6000, verbose=2)

Path("coil-float.tflite").write_bytes(converter(model, 1).convert())
int8 = converter(model, None)
int8.optimizations = [tf.lite.Optimize.DEFAULT]
int8.representative_dataset = lambda: ([row[None]] for row in rows)
int8.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
int8.inference_input_type = int8.inference_output_type = tf.int8
Path("coil-int8.tflite").write_bytes(int8.convert())
