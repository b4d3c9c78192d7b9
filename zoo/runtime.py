"""ONNX Runtime sessions."""

import os
from pathlib import Path

import numpy as np
import onnxruntime

from newszoo.errors import InputError, listing

# For a program that imported ONNX Runtime before newszoo could set the environment.
onnxruntime.disable_telemetry_events()

CUDA, DEVICES = "CUDAExecutionProvider", ("auto", "cpu", "cuda")
# Small enough that a batch's hidden units stay in the processor's cache.
BATCH_ROWS = 512


def uses_gpu(has_encoder: bool) -> bool:
    """By default only an encoder does: the other graphs are done before their input would have reached a GPU."""
    device = os.environ.get("NEWSZOO_DEVICE", "auto").lower()
    if device not in DEVICES:
        raise InputError(f"There is no device {device!r}. Choose from {listing(DEVICES)}.")
    is_there = CUDA in onnxruntime.get_available_providers()
    if device == "cuda" and not is_there:
        raise InputError("This ONNX Runtime has no CUDA provider. Uninstall onnxruntime, and install onnxruntime-gpu.")
    return is_there and (device == "cuda" or (device == "auto" and has_encoder))


def open_session(model: bytes | Path, on_gpu: bool = False) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # The operators are too small to share between threads; `in_parallel` shares out whole batches.
    options.intra_op_num_threads = 1
    # Planned memory is kept per input shape, and text comes in endless shapes.
    options.enable_mem_pattern = False
    options.log_severity_level = 3
    # TensorFloat-32 would round too coarsely for the reference answers.
    gpu = [(CUDA, {"use_tf32": 0})] if on_gpu else []
    return onnxruntime.InferenceSession(model, options, providers=[*gpu, "CPUExecutionProvider"])


def run_columns(session: onnxruntime.InferenceSession, output: str, columns: np.ndarray) -> np.ndarray:
    """One output of a graph that reads `columns`, in float64."""
    columns = np.ascontiguousarray(columns, np.float32)
    batches = (columns[start : start + BATCH_ROWS] for start in range(0, len(columns), BATCH_ROWS))
    return np.concatenate([session.run([output], {"columns": batch})[0] for batch in batches], dtype=float)
