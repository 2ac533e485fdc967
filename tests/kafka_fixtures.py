import secrets
import shutil

import pytest

from benchmarks.chaos.trial import BROKER_SETTINGS
from deploy.kafka.broker import missing_tool, running_broker
from rumorwatch.replay.timeline import Staging, stage
from rumorwatch.stream.kafka.cluster import Cluster
from testbed.deployment import Deployment
from testbed.models import scaled_model
from tests.programs import missing
from tests.secure_listeners import SecureListeners
from tests.support import START, Stream

# So that a test can watch files leave the disk.
_PROMPT = {
    "log.initial.task.delay.ms": "1000",
    "log.retention.check.interval.ms": "1000",
    "log.segment.delete.delay.ms": "500",
}


@pytest.fixture(scope="session")
def secure(tmp_path_factory):
    if reason := missing_tool() or (not shutil.which("openssl") and "`openssl` is not on PATH"):
        missing(reason)
    return SecureListeners(tmp_path_factory.mktemp("certificates"))


@pytest.fixture(scope="session")
def broker(secure):
    with running_broker(settings=BROKER_SETTINGS | _PROMPT | secure.broker_settings) as running:
        yield running


@pytest.fixture(scope="session")
def second_model_file(model_file, tmp_path_factory):
    return scaled_model(model_file, tmp_path_factory.mktemp("model") / "second", 0.8, window=30)


@pytest.fixture
def deployment(broker, model_file, tmp_path):
    cluster = Cluster(broker.address, f"test-{secrets.token_hex(4)}")
    deployment = Deployment(cluster, tmp_path, [f"--model={model_file}", "--session-timeout=4"])
    yield deployment
    deployment.close()
    for worker in deployment.workers:
        print(worker.log)


@pytest.fixture
def records(recordings):
    return stage(recordings, Staging(spread=600), START).records


@pytest.fixture
def undisturbed(engine, records):
    return Stream(engine).send(records)
