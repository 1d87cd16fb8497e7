"""Print what TFLite files give for one input: `run_graphs.py RUNTIME FILE...`."""

import importlib
import sys

import numpy as np

for path in sys.argv[2:]:
    interpreter = importlib.import_module(f"{sys.argv[1]}.interpreter").Interpreter(path)
    interpreter.allocate_tensors()
    (given,), (taken,) = interpreter.get_input_details(), interpreter.get_output_details()
    interpreter.set_tensor(given["index"], np.full(given["shape"], 0.5, np.float32))
    interpreter.invoke()
    print(f"{interpreter.get_tensor(taken['index']).item():.3f}")
