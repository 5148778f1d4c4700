"""The training loop of the encoder and the verifier, and the device that the verifier trains on."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from tqdm import tqdm

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def use_mixed_precision() -> Any:
    return torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda")


def minimise_loss(
    parameters: Iterable[torch.Tensor] | Iterable[dict[str, Any]],
    learning_rate: float,
    step_count: int,
    compute_loss: Callable[[int], torch.Tensor],
    description: str,
    *,
    weight_decay: float = 0.02,
    max_gradient_norm: float | None = 1.0,
) -> None:
    """Run AdamW on tensors or parameter groups, with linear warm-up and decay. `compute_loss` takes the step index."""
    optimiser = torch.optim.AdamW(parameters, learning_rate, weight_decay=weight_decay, fused=True)
    tensors = [tensor for group in optimiser.param_groups for tensor in group["params"]]
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: min(20 * (n + 1), step_count - n) / step_count)
    for step in tqdm(range(step_count), description, disable=None):
        compute_loss(step).backward()
        if max_gradient_norm:
            torch.nn.utils.clip_grad_norm_(tensors, max_gradient_norm)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
