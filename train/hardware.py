"""Where training runs, and in what precision."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import gather_object


def start_accelerator(mixed_precision: bool) -> Accelerator:
    """CUDA where there is one, else the CPU. A launcher's environment sets the number of processes."""
    if not torch.cuda.is_available():
        return Accelerator(cpu=True)
    half = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    return Accelerator(mixed_precision=half if mixed_precision else "no")


@cache
def cpu_has_bfloat16() -> bool:
    """Without these instructions bfloat16 is emulated, and slower than float32."""
    has_instructions = getattr(torch.cpu, "_is_avx512_bf16_supported", None)
    return bool(has_instructions and has_instructions())


def share_out(
    accelerator: Accelerator, score: Callable[[np.ndarray], np.ndarray], batches: Sequence[np.ndarray]
) -> np.ndarray:
    """Score each batch in one process only, and give all of them every result, ordered by row."""
    own = batches[accelerator.process_index :: accelerator.num_processes]
    rows, results = zip(*gather_object([(batch, score(batch)) for batch in own]), strict=True)
    return np.concatenate(results)[np.argsort(np.concatenate(rows))]
