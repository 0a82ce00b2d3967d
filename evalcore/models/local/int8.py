"""A linear layer in 8-bit integers, which x86 processors multiply about twice as fast.

torch's own dynamic quantisation takes one scale for a whole batch, so a text's result would
depend on its neighbours. Here each token has its own.
"""

from typing import Any

import torch

Tensor = Any
_WEIGHT_LIMIT = 63  # AVX2 adds two products in 16 bits, which 8-bit weights could overflow.


def is_supported() -> bool:
    return torch.backends.cpu.get_cpu_capability().startswith("AVX") and hasattr(
        torch.ops.onednn, "qlinear_pointwise"
    )


class Int8Linear:
    def __init__(self, weight: Tensor, bias: Tensor, typical_inputs: Tensor) -> None:
        # A few input channels are far larger than the rest. Centring them and moving half of
        # their scale into the weights leaves precision for the others (as in SmoothQuant).
        centre = typical_inputs.mean(0)
        spread = typical_inputs.std(0, correction=0)
        weight_spread = weight.square().mean(0).sqrt().clamp(min=1e-4)
        smoothing = (spread.clamp(min=spread.median()) / weight_spread).sqrt()
        self._gain, self._offset = 1 / smoothing, -centre / smoothing
        self._bias = bias + weight @ centre
        smoothed = weight * smoothing
        self._scales = smoothed.abs().amax(1) / _WEIGHT_LIMIT
        integers = (smoothed / self._scales[:, None]).round()
        self._row_sums = integers.sum(1) * self._scales
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        self._packed = torch.ops.onednn.qlinear_prepack(integers.to(torch.int8), None)

    def __call__(self, inputs: Tensor) -> Tensor:
        inputs = torch.addcmul(self._offset, inputs, self._gain)
        low = inputs.amin(1, keepdim=True)
        step = (inputs.amax(1, keepdim=True) - low) / 255
        integers = inputs.sub_(low - step / 2).div_(step).to(torch.uint8)
        unscaled_input, unscaled_output = (1.0, 0), (1.0, 0, torch.float32)
        weights = (self._packed, self._scales, self._zeros, None)
        products = torch.ops.onednn.qlinear_pointwise(
            integers, *unscaled_input, *weights, *unscaled_output, "none", [], ""
        )
        return products.mul_(step).addcmul_(low, self._row_sums).add_(self._bias)
