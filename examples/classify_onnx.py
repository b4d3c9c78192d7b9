"""Classify a headline and an optional body with ONNX Runtime alone.

python classify_onnx.py model.onnx "headline" ["body"]
"""

import json
import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import numpy as np
import onnxruntime

model, title, body = [*sys.argv[1:], ""][:3]
session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
labels = json.loads(session.get_modelmeta().custom_metadata_map["labels"])

# Each input is [batch, length]: Unicode code points, padded with 0.
texts = {"title": title, "body": body}
inputs = {name: np.array([[*map(ord, text), 0]], np.int32) for name, text in texts.items()}
scores = session.run(["scores"], inputs)[0][0]
print(json.dumps({"category": labels[scores.argmax()], "score": float(scores.max())}, ensure_ascii=False))
