"""A classifier's ONNX file behind LitServe, as its user would serve it: python litserve_peer.py FILE BATCH PORT"""

import json
import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import litserve
import numpy as np
import onnxruntime

HEAD, TAIL = 900, 150


def code_points(texts: list[str]) -> np.ndarray:
    clipped = [text if len(text) <= HEAD + TAIL else text[:HEAD] + text[-TAIL:] for text in texts]
    return np.array(clipped).view(np.int32).reshape(len(texts), -1)


class Classifier(litserve.LitAPI):
    def setup(self, device: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(self.file, options)
        self.labels = json.loads(self.session.get_modelmeta().custom_metadata_map["labels"])

    def decode_request(self, request: dict) -> dict:
        return request["records"][0]

    def predict(self, given: dict | list[dict]) -> np.ndarray:
        rows = given if isinstance(given, list) else [given]
        feed = {name: code_points([row[name] for row in rows]) for name in ("title", "body")}
        scores = self.session.run(None, feed)[0]
        return scores if isinstance(given, list) else scores[0]

    def encode_response(self, scores: np.ndarray) -> dict:
        return {"predictions": [{"category": self.labels[scores.argmax()], "score": float(scores.max())}]}


if __name__ == "__main__":
    size = int(sys.argv[2])
    api = Classifier(max_batch_size=size, batch_timeout=0.001 * (size > 1), api_path="/v1/models/news-zh/predict")
    api.file = sys.argv[1]
    server = litserve.LitServer(api, accelerator="cpu", fast_queue=True)
    server.run(host="127.0.0.1", port=int(sys.argv[3]), log_level="warning", generate_client_file=False)
