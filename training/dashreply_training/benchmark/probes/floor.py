"""The floor: the runtime's libraries and the model at argv[1]. Runs one inference per input line."""

import os
import sys
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import msgpack
import numpy as np
import onnxruntime

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
options.enable_cpu_mem_arena = False
session = onnxruntime.InferenceSession(Path(sys.argv[1]).read_bytes(), options, ["CPUExecutionProvider"])
for _ in sys.stdin:
    scores = session.run(None, {"features": np.ones((1, 1), np.float32)})[0]
    print(msgpack.packb(scores.tolist()).hex(), flush=True)
