"""Runs an ONNX graph on one thread, with no memory retained between calls."""

import math
from typing import Any

import onnxruntime

from dashreply.bundle.tables import Array
from dashreply.errors import BundleError

onnxruntime.disable_telemetry_events()  # for a host that imported onnxruntime before ORT_DISABLE_TELEMETRY was set


class OnnxModel:
    def __init__(self, graph: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # a second thread spins while idle
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False  # both grow with the inputs seen
        options.log_severity_level = 4
        try:  # with a fallback, onnxruntime would print the failure on standard output
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"], enable_fallback=0)
        except Exception as error:  # onnxruntime's errors have no more specific base class
            raise BundleError(f"onnxruntime {onnxruntime.__version__} cannot load a model of the bundle") from error
        self._output_names = [output.name for output in self._session.get_outputs()]

    def run(self, **inputs: Array) -> list[Any]:
        try:
            outputs: list[Any] = self._session.run(self._output_names, inputs)
        except Exception as error:
            raise BundleError(
                "a model of the bundle is incompatible with this release; export the bundle again"
            ) from error
        return outputs


def sigmoid(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)
