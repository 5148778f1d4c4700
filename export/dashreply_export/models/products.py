"""Builds the graph that computes the cosines between a sentence vector and every group centroid."""

import onnx.parser

from dashreply.retrieval.catalogue import VECTOR_SCALE
from dashreply_export.models.graphs import OPSET

_LEVELS = 63  # seven bits, since processors without VNNI saturate on eight

_GRAPH = f"""
<ir_version: 9, opset_import: ["": {OPSET}]>
products (float[W] vector, int8[W, G] centres) => (float[G] cosines) <
    float step = {{{1 / _LEVELS}}}, uint8 middle = {{64}}, float scale = {{{1 / _LEVELS / VECTOR_SCALE}}}
> {{
    whole = QuantizeLinear (vector, step, middle)
    sums = MatMulInteger (whole, centres, middle)
    cosines = DequantizeLinear (sums, scale)
}}"""


def build_products_graph() -> bytes:
    """Return the graph. It multiplies the bundle's int8 centroids directly; numpy would first copy them to floats."""
    return bytes(onnx.parser.parse_model(_GRAPH).SerializeToString())
