"""The student network in PyTorch, and its export to an equivalent ONNX graph and embedding table."""

from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from dashreply.bundle.tables import Array
from dashreply.semantics.encoder import TAGGED_SLOTS
from dashreply_training.models.transformer import Layer, build_graph, format_layers

WIDTH = 96  # of a word's and a sentence's vector
_HIDDEN_WIDTH, _LAYER_COUNT = 128, 2

_GRAPH = """
<ir_version: 9, opset_import: ["": 17, "com.microsoft": 1]>
encoder (int16[B, T, {width}] words, int32[B] lengths) => (float[B, {width}] vectors, float[B, T, {marks}] marks) {{
    WEIGHTS
    x = Cast <to = 1> (words)
    padded = Pad (x, both_ends)
    previous = Slice (padded, zero, minus_two, one)
    following = Slice (padded, two, far, one)
    window = Concat <axis = 2> (previous, x, following)
    mixed = MatMul (window, mix_weight)
    h0 = LayerNormalization (mixed, mix_norm_weight, mix_norm_bias)
    {layers}
    marked = MatMul (h{last}, mark_weight)
    marks = Add (marked, mark_bias)
    sizes = Abs (x)
    peak = ReduceMax <axes = [2]> (sizes)
    present = Sign (peak)
    kept = Mul (h{last}, present)
    total = ReduceSum <keepdims = 0> (kept, one)
    projected = MatMul (total, project_weight)
    vectors = LpNormalization (projected)
}}"""
_CONSTANTS = {"both_ends": [0, 1, 0, 0, 1, 0], "zero": [0], "one": [1], "two": [2], "minus_two": [-2], "far": [999]}


class Student(nn.Module):  # type: ignore[misc]
    """Encodes word order with a three-word window, which is cheaper than positions and generalises better."""

    def __init__(self, row_count: int) -> None:
        super().__init__()
        self.embedding = nn.Parameter(torch.randn(row_count, WIDTH) * 0.03)
        self.mix, self.mix_norm = nn.Linear(3 * WIDTH, _HIDDEN_WIDTH, bias=False), nn.LayerNorm(_HIDDEN_WIDTH)
        self.layers = nn.ModuleList(Layer(_HIDDEN_WIDTH) for _ in range(_LAYER_COUNT))
        self.mark, self.project = (
            nn.Linear(_HIDDEN_WIDTH, len(TAGGED_SLOTS) + 1),
            nn.Linear(_HIDDEN_WIDTH, WIDTH, bias=False),
        )

    def forward(self, words: torch.Tensor, mask: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        padded = functional.pad(words, (0, 0, 1, 1))
        hidden = self.mix_norm(self.mix(torch.cat([padded[:, :-2], words, padded[:, 2:]], 2)))
        for layer in self.layers:
            hidden = layer(hidden, mask)
        return functional.normalize(self.project((hidden * mask[..., None]).sum(1)).float()), self.mark(hidden)

    def export_model(self) -> tuple[Array, bytes]:
        """Return the int8 embedding table, and the ONNX graph with half-precision weights."""
        weights: dict[str, Any] = {
            name.replace(".", "_"): value.numpy().T for name, value in self.state_dict().items() if name != "embedding"
        }
        embedding = self.embedding.detach().numpy()
        scale = np.quantile(np.abs(embedding), 0.99999) / 127
        # The layer norm that follows is scale-invariant, and the factor 16 avoids half-precision underflow.
        weights["mix_weight"] = weights["mix_weight"] * scale * 16
        graph_text = _GRAPH.format(
            width=WIDTH,
            marks=len(TAGGED_SLOTS) + 1,
            layers=format_layers(_LAYER_COUNT),
            last=_LAYER_COUNT,
        )
        return np.clip(np.rint(embedding / scale), -127, 127).astype(np.int8), build_graph(
            graph_text, weights, _CONSTANTS
        )
