"""BERT encoders in 8-bit integers on ONNX Runtime, which is how they run fastest on a CPU."""

import os

# ONNX Runtime reports its use to its makers, unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
