"""BERT encoders with mean pooling, run without the slow imports and calls of transformers."""

import os

# ONNX Runtime reports its use to its makers, unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
