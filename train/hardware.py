"""Where training runs, and in what precision."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import cache

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import InitProcessGroupKwargs, gather_object

from newszoo.encoders.backbone import Backbone
from newszoo.threads import in_parallel

_ALL_THREADS = torch.get_num_threads()
ENCODED_PAGE = 500


def start_accelerator(mixed_precision: bool) -> Accelerator:
    """CUDA where there is one, else the CPU. A launcher's environment sets the number of processes."""
    # The other processes wait while the first prepares the data, which can outlast the usual timeout.
    patient = [InitProcessGroupKwargs(timeout=timedelta(hours=12))]
    if not torch.cuda.is_available():
        return Accelerator(cpu=True, kwargs_handlers=patient)
    half = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    return Accelerator(mixed_precision=half if mixed_precision else "no", kwargs_handlers=patient)


@cache
def cpu_has_bfloat16() -> bool:
    """Without these instructions bfloat16 is emulated, and slower than float32."""
    has_instructions = getattr(torch.cpu, "_is_avx512_bf16_supported", None)
    return bool(has_instructions and has_instructions())


def half_precision(device: torch.device, wanted: bool) -> torch.autocast:
    """Compute in 16 bits outside a training step, where the hardware does so natively."""
    if device.type == "cuda":
        half = torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
        return torch.autocast("cuda", half, enabled=wanted, cache_enabled=False)
    return torch.autocast("cpu", torch.bfloat16, enabled=wanted and cpu_has_bfloat16(), cache_enabled=False)


def encode(backbone: Backbone, texts: Sequence[str], mixed_precision: bool) -> np.ndarray:
    """An encoder's vectors, on a GPU if there is one, else a page of texts on each core."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")

    def run(page: Sequence[str]) -> np.ndarray:
        with half_precision(device, mixed_precision):
            return backbone.vectors(page).numpy(force=True)

    backbone.to(device).eval()
    pages = [texts[start : start + ENCODED_PAGE] for start in range(0, len(texts), ENCODED_PAGE)]
    vectors = np.concatenate(list(in_parallel(run, pages)))
    backbone.cpu()
    return vectors


def share_out(
    accelerator: Accelerator, score: Callable[[np.ndarray], np.ndarray], batches: Sequence[np.ndarray]
) -> np.ndarray:
    """Score each batch in one process only, and give all of them every result, ordered by row."""
    own = batches[accelerator.process_index :: accelerator.num_processes]
    scored = in_parallel(score, own) if accelerator.device.type == "cpu" else map(score, own)
    rows, results = zip(*gather_object(list(zip(own, scored, strict=True))), strict=True)
    return np.concatenate(results)[np.argsort(np.concatenate(rows))]


@contextmanager
def torch_threads(count: int | None) -> Iterator[None]:
    """Set the threads that share an operation; None gives all that the machine or OMP_NUM_THREADS allows."""
    before = torch.get_num_threads()
    torch.set_num_threads(count or _ALL_THREADS)
    try:
        yield
    finally:
        torch.set_num_threads(before)
