"""What the peers share in how they start and how they use Kafka."""

import sys
from pathlib import Path

import torch

from rumorwatch.model.file import load_model
from rumorwatch.model.trained import Model
from rumorwatch.stream.allocation import tune_memory
from rumorwatch.stream.kafka.cluster import Cluster

CHECKPOINT_SECONDS = 2  # The longest that the worker leaves between two of its own.
PRODUCER = {"compression.type": "lz4", "linger.ms": 100}


def start() -> tuple[Cluster, Model, Path]:
    """From the command line: the deployment, the model, and a folder for the state."""
    broker, app, model_file, folder = sys.argv[1:]
    model = load_model(Path(model_file))
    torch.set_num_threads(1)
    tune_memory()  # As the worker does.
    return Cluster(broker, app), model, Path(folder)
