"""The verifier in PyTorch, and its conversion to and from the bundle's sections."""

from collections.abc import Mapping

import numpy as np
import onnx
import torch
from torch import nn
from torch.nn import functional

from dashreply.bundle.reader import Sections
from dashreply.bundle.tables import Array, pack_tables
from dashreply.semantics.verifier import COLUMNS, FEATURE_SCALE, MAX_TOKENS, SEGMENT_COUNT
from dashreply_training.models.transformer import Layer, build_graph, format_layers

WORD_WIDTH = 80
_POOLED_WIDTH = 48
_FIRST_VARIANT_POSITION = 2 * MAX_TOKENS + 1
_SHARPNESS = 12.0  # of the softmax over cosines that aligns each word with the other side
_MASKED = -1e3

_GRAPH = """
<ir_version: 9, opset_import: ["": 17, "com.microsoft": 1]>
verifier (int8[B, T, {word_width}] words, int32[B, T, {column_count}] tokens, int32[B] lengths) => (float[B] logits) {{
    WEIGHTS
    raw = Cast <to = 1> (words)
    x = LpNormalization (raw)
    positions = Gather <axis = 2> (tokens, second)
    sides = Gather (side_table, positions)
    queries = Concat <axis = 2> (x, sides)
    keys = MatMul (sides, side_mask)
    scaled = Mul (x, sharpness)
    joined = Concat <axis = 2> (scaled, keys)
    scores = com.microsoft.FusedMatMul <transB = 1> (queries, joined)
    attention = Softmax (scores)
    aligned = MatMul (attention, x)
    product = Mul (x, aligned)
    columns = Slice (tokens, two, far, two)
    features = Cast <to = 1> (columns)
    inputs = Concat <axis = 2> (x, aligned, product, features)
    mixed = MatMul (inputs, mix_weight)
    offsets = Gather (position_table, positions)
    h0 = com.microsoft.SkipLayerNormalization <epsilon = 1e-5> (mixed, offsets, mix_norm_weight, mix_norm_bias)
    {layers}
    projected = MatMul (h{last}, project_weight)
    padding = Gather (padding_table, positions)
    masked = Add (projected, padding)
    evidence = Relu (masked)
    total = ReduceSum <keepdims = 0> (evidence, one)
    peak = ReduceMax <axes = [1], keepdims = 0> (evidence)
    pooled = Concat <axis = 1> (total, peak)
    inner = Gemm (pooled, head_weight, head_bias)
    activated = Relu (inner)
    output = Gemm (activated, output_weight, output_bias)
    logits = Squeeze (output, one)
}}"""


class Student(nn.Module):  # type: ignore[misc]
    """A word's vector is its fixed row of `word_vectors`, plus a learned correction that weight decay keeps small."""

    def __init__(self, word_vectors: Array, width: int, layer_count: int) -> None:
        super().__init__()
        self.register_buffer("word_vectors", functional.normalize(torch.tensor(word_vectors, dtype=torch.float32)))
        self.corrections = nn.Parameter(torch.zeros(word_vectors.shape))
        positions = torch.arange(SEGMENT_COUNT * MAX_TOKENS + 1)
        sides = torch.where(positions == 0, 2, (positions >= _FIRST_VARIANT_POSITION).long())
        self.register_buffer("side_table", functional.one_hot(sides).float())  # hypotheses, variants or padding
        self.register_buffer("side_mask", _MASKED * torch.tensor([[1.0, 0, 1], [0, 1, 1], [1, 1, 1]]))
        self.register_buffer("padding_table", _MASKED * (positions == 0).float()[:, None])
        self.position_table = nn.Parameter(torch.randn(len(positions), width) * 0.02)
        self.mix, self.mix_norm = nn.Linear(3 * WORD_WIDTH + len(COLUMNS) - 2, width, bias=False), nn.LayerNorm(width)
        self.layers = nn.ModuleList(Layer(width) for _ in range(layer_count))
        self.project = nn.Linear(width, _POOLED_WIDTH, bias=False)
        self.head, self.output = nn.Linear(2 * _POOLED_WIDTH, _POOLED_WIDTH), nn.Linear(_POOLED_WIDTH, 1)
        # Input scales that suit Adam. Export folds them into the weights.
        mix_scales = [2.0] * (2 * WORD_WIDTH) + [10.0] * WORD_WIDTH + [1 / FEATURE_SCALE] * (len(COLUMNS) - 2)
        self.register_buffer("mix_scales", torch.tensor(mix_scales), persistent=False)
        self.register_buffer("head_scales", torch.tensor([0.1, 1]).repeat_interleave(_POOLED_WIDTH), persistent=False)

    def get_embedding(self) -> torch.Tensor:
        return functional.normalize(self.word_vectors + 0.2 * self.corrections)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        positions = tokens[..., 1].long()
        words, sides = functional.embedding(tokens[..., 0].long(), self.get_embedding()), self.side_table[positions]
        scores = _SHARPNESS * (words @ words.mT).float() + sides @ self.side_mask @ sides.mT
        aligned = scores.softmax(2) @ words
        inputs = torch.cat([words, aligned, words * aligned, tokens[..., 2:]], 2) * self.mix_scales
        hidden = self.mix_norm(self.mix(inputs) + functional.embedding(positions, self.position_table))
        for layer in self.layers:
            hidden = functional.dropout(layer(hidden, positions > 0), 0.03, self.training)
        evidence = (self.project(hidden) + self.padding_table[positions]).relu()
        pooled = torch.cat([evidence.sum(1), evidence.amax(1)], 1) * self.head_scales
        return self.output(self.head(pooled).relu())[:, 0].float()

    def export_sections(self, vocabulary: Array) -> dict[str, bytes]:
        weights = {name: (tensor * scale).cpu().numpy() for name, (tensor, scale) in self._get_weights().items()}
        weights |= {"sharpness": np.array([_SHARPNESS])}
        text = _GRAPH.format(
            word_width=WORD_WIDTH,
            column_count=len(COLUMNS),
            layers=format_layers(len(self.layers)),
            last=len(self.layers),
        )
        vectors = self.get_embedding().detach().cpu().numpy()
        embedding = np.rint(127 * vectors / np.abs(vectors).max(1, keepdims=True)).astype(np.int8)
        return {
            "verifier.onnx": build_graph(text, weights, {"second": 1, "one": [1], "two": [2], "far": [999]}),
            "verifier.msgpack": pack_tables({"vocabulary": vocabulary, "embedding": embedding}),
        }

    def _get_weights(self) -> Mapping[str, tuple[torch.Tensor, torch.Tensor | float]]:
        """Return, by its name in the graph, a view of each weight and the scale that the graph folds into it."""
        scales = {"mix.weight": self.mix_scales[:, None], "head.weight": self.head_scales[:, None]}
        return {
            name.replace(".", "_"): (tensor.t() if name.endswith(".weight") else tensor, scales.get(name, 1.0))
            for name, tensor in self.state_dict().items()
            if name not in ("word_vectors", "corrections")
        }

    @classmethod
    def from_sections(cls, sections: Sections) -> Student:
        """Return the verifier that `sections` hold, for further training."""
        graph = onnx.load_from_string(bytes(sections["verifier.onnx"])).graph
        stored = {tensor.name.removesuffix("_half"): onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
        layer_count = sum(name.endswith("qkv_bias") for name in stored)
        student = cls(sections.tables("verifier")["embedding"], len(stored["mix_norm_bias"]), layer_count)
        for name, (tensor, scale) in student._get_weights().items():
            tensor.copy_(torch.tensor(stored[name].astype(np.float32)) / scale)
        return student
