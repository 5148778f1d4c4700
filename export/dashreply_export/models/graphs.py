"""Converts models to ONNX."""

import warnings

import numpy as np
import onnx.numpy_helper
import onnx.parser
from sklearn.linear_model import LogisticRegression

from dashreply.bundle.tables import Array

OPSET = 17  # onnx's own default is newer than onnxruntime accepts

_SPARSE_GRAPH = f"""
<ir_version: 9, opset_import: ["": {OPSET}]>
sparse (int32[N, P] present, float[N, D] dense) => (float[N] odds) <int64[1] across = {{1}}> {{
    chosen = Gather (sparse_weights, present)
    sparse_sum = ReduceSum <keepdims = 0> (chosen, across)
    dense_sum = MatMul (dense, dense_weights)
    both = Add (sparse_sum, dense_sum)
    odds = Add (both, intercept)
}}"""


def convert_logistic_model(model: LogisticRegression) -> bytes:
    """Return a graph with the input `features`, one row per example. Column 1 of its output is the logit."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*enable_iterative_imputer")  # skl2onnx 1.21 imports it needlessly
        from skl2onnx import to_onnx
        from skl2onnx.common.data_types import FloatTensorType

    inputs = [("features", FloatTensorType([None, model.coef_.shape[1]]))]
    options = {"zipmap": False, "raw_scores": True}
    graph = to_onnx(model, initial_types=inputs, options=options, target_opset={"": OPSET, "ai.onnx.ml": 1})
    del graph.graph.output[0]  # the label
    graph.opset_import.sort(key=lambda opset: opset.domain)  # skl2onnx takes them from a set, in any order
    return bytes(graph.SerializeToString())


def convert_sparse_logistic_model(model: LogisticRegression, feature_ids: Array, id_count: int) -> bytes:
    """Return a graph that computes the logit of `model`, whose leading features are binary and sparse.

    `feature_ids` gives each of those an id below `id_count`. The graph's inputs are `present`, the ids of the active
    features, and `dense`, the remaining features.
    """
    sparse_weights = np.zeros(id_count)
    sparse_weights[feature_ids], dense_weights = np.split(model.coef_[0], [len(feature_ids)])
    graph = onnx.parser.parse_model(_SPARSE_GRAPH)
    weights = {"sparse_weights": sparse_weights, "dense_weights": dense_weights, "intercept": model.intercept_}
    graph.graph.initializer.extend(
        onnx.numpy_helper.from_array(array.astype(np.float32), name) for name, array in weights.items()
    )
    return bytes(graph.SerializeToString())
