"""The transformer layer of the encoder and the verifier, in PyTorch and as ONNX text."""

from collections.abc import Mapping, Sequence

import numpy as np
import onnx
import onnx.parser
import torch
from torch import nn
from torch.nn import functional

from dashreply.bundle.tables import Array

_HEADS = 4
_LAYER = """
    a{n} = com.microsoft.Attention <num_heads = {heads}> (h{n}, layers_{n}_qkv_weight, layers_{n}_qkv_bias, lengths)
    o{n} = MatMul (a{n}, layers_{n}_merge_weight)
    m{n} = com.microsoft.SkipLayerNormalization <epsilon = 1e-5>
        (o{n}, h{n}, layers_{n}_norm1_weight, layers_{n}_norm1_bias)
    u{n} = MatMul (m{n}, layers_{n}_up_weight)
    b{n} = Add (u{n}, layers_{n}_up_bias)
    r{n} = Relu (b{n})
    d{n} = MatMul (r{n}, layers_{n}_down_weight)
    h{next} = com.microsoft.SkipLayerNormalization <epsilon = 1e-5>
        (d{n}, m{n}, layers_{n}_norm2_weight, layers_{n}_norm2_bias)
"""


class Layer(nn.Module):  # type: ignore[misc]
    """A post-norm layer with a feed-forward width of twice `width`."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.qkv, self.merge = nn.Linear(width, 3 * width), nn.Linear(width, width, bias=False)
        self.up, self.down = nn.Linear(width, 2 * width), nn.Linear(2 * width, width, bias=False)
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, hidden: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        q, k, v = self.qkv(hidden).unflatten(2, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        with torch.autocast("cpu", enabled=False):  # such small products are quicker at full precision
            attended = functional.scaled_dot_product_attention(q.float(), k.float(), v.float(), present[:, None, None])
        hidden = self.norm1(hidden + self.merge(attended.transpose(1, 2).flatten(2)))
        return self.norm2(hidden + self.down(self.up(hidden).relu()))


def format_layers(layer_count: int) -> str:
    """Return ONNX nodes from `h0` and `lengths` to `h{layer_count}`, for a module list named `layers`."""
    return "".join(_LAYER.format(n=n, next=n + 1, heads=_HEADS) for n in range(layer_count))


def build_graph(text: str, weights: Mapping[str, Array], constants: Mapping[str, int | Sequence[int]]) -> bytes:
    """Serialise the ONNX `text`, whose `WEIGHTS` line is replaced by casts of the half-precision `weights`."""
    casts = "\n".join(f"{name} = Cast <to = 1> ({name}_half)" for name in weights)
    model = onnx.parser.parse_model(text.replace("WEIGHTS", casts))
    arrays: dict[str, Array] = {f"{name}_half": value.astype(np.float16) for name, value in weights.items()}
    arrays |= {name: np.array(value, np.int64) for name, value in constants.items()}
    model.graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in arrays.items())
    return bytes(model.SerializeToString())
