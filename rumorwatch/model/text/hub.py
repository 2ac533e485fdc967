"""Finds a pretrained encoder, downloads it on first use, and makes sure that it is the same one.

An encoder is named `NAME[@REVISION][#HASH]`, where NAME is a folder or is on the Hugging Face Hub.
A model file holds the whole form, since other weights would silently change its scores.
"""

import hashlib
import logging
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from rumorwatch.errors import EncoderUnavailableError

logger = logging.getLogger(__name__)

DEFAULT_ENCODERS = (
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    "@e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "intfloat/e5-small-v2@ffb93f3bd4047442299a41ebb6fa998a38507c52",
)
DEFAULT_ENCODER = "+".join(DEFAULT_ENCODERS)
FOLDER_VARIABLE = "RUMORWATCH_ENCODER_FOLDER"

_NAME = re.compile(r"(.*?)(?:@([0-9a-f]{40}))?(?:#([0-9a-f]{64}))?", re.DOTALL)
# A repository may also hold the same weights for other runtimes, which are gigabytes.
_NEEDED = re.compile(r"(\d+_\w+/)?[^/]+\.(json|safetensors|model|txt)")
_PROBE = "Is it TRUE? ¿Es verdad? 本当?"  # Its tokens tell one tokenizer from another.


@dataclass(frozen=True)
class Loaded:
    model: Any  # A SentenceTransformer.
    pinned_name: str
    sha256: str


def load_encoder(full_name: str) -> Loaded:
    name, revision, sha256 = _parts(full_name)
    # A folder stands in only where the model file can tell that it holds the same encoder.
    chosen = os.environ.get(FOLDER_VARIABLE)
    if chosen and (sha256 or full_name in DEFAULT_ENCODERS):
        folder = Path(chosen).expanduser()
        if (own := folder / folder_name(full_name)).is_dir():
            folder = own
    elif (folder := Path(name).expanduser()).is_dir():
        name = str(folder.resolve())
    elif folder.is_absolute():
        raise EncoderUnavailableError(
            f"the text encoder's folder {folder} is missing; set {FOLDER_VARIABLE} to a copy"
        )
    else:
        folder = fetch_encoder(full_name)
        revision = folder.name  # The cache keeps each revision in a folder of its name.
    model, found = _open(folder.resolve())
    if sha256 not in (None, found):
        # The fault is this machine's and not the model's, so a worker must not refuse the model.
        raise EncoderUnavailableError(
            f"{folder} is not the encoder that this model was trained with ({name}), and would "
            f"change its scores: the hash of its weights is {found[:12]}, and not {sha256[:12]}"
        )
    return Loaded(model, f"{name}{f'@{revision}' if revision else ''}#{found}", found)


def folder_name(full_name: str) -> str:
    """Its place in a folder that holds several encoders."""
    return Path(_parts(full_name)[0]).name


def fetch_encoder(full_name: str) -> Path:
    """Its folder in the Hugging Face cache. The network is used only if it is not there."""
    from huggingface_hub import model_info, snapshot_download

    name, revision, _ = _parts(full_name)
    with suppress(OSError, ValueError):
        folder = Path(snapshot_download(name, revision=revision, local_files_only=True))
        if _is_whole(folder):
            return folder
    try:
        info = model_info(name, revision=revision, timeout=15)
        listed = [file.rfilename for file in info.siblings or ()]
        files = [file for file in listed if _NEEDED.fullmatch(file)]
        if not any(file.endswith(".safetensors") for file in files):
            files += [file for file in listed if file.endswith("pytorch_model.bin")]
        logger.info("downloading the text encoder %s, once", name)
        return Path(snapshot_download(name, revision=revision, allow_patterns=files))
    except Exception as error:  # The client raises its HTTP library's errors beside its own.
        raise EncoderUnavailableError(
            f"cannot download the text encoder {name} ({_reason(error)}); run `rumorwatch fetch "
            f"encoder` where there is a network, set {FOLDER_VARIABLE} to a copy, or choose no "
            "encoder: `--model lite` to score, and `--encoder none` to train"
        ) from None


def _is_whole(folder: Path) -> bool:
    """An interrupted download leaves some of the files."""
    weights = [*folder.glob("*.safetensors"), *folder.glob("pytorch_model.bin")]
    tokens = [*folder.glob("tokenizer.json"), *folder.glob("vocab.txt")]
    return bool(weights and tokens)


def _parts(full_name: str) -> tuple[str, str | None, str | None]:
    parts = _NAME.fullmatch(full_name)
    assert parts is not None
    return parts[1], parts[2], parts[3]


@cache
def _open(folder: Path) -> tuple[Any, str]:
    """The encoder, and the hash of its weights."""
    if not folder.is_dir():
        raise EncoderUnavailableError(f"the text encoder's folder {folder} is missing")
    import transformers
    from sentence_transformers import SentenceTransformer

    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        model = SentenceTransformer(str(folder), device="cpu", local_files_only=True)
    except Exception as error:  # Each library that reads a part of it has errors of its own.
        raise EncoderUnavailableError(
            f"cannot load a text encoder from {folder}: {_reason(error)}"
        ) from None
    # Layers' names change between library versions, and BERT's unused pooler may be random.
    digests = sorted(
        hashlib.sha256(weights.detach().float().contiguous().numpy().data).digest()
        for name, weights in model.named_parameters()
        if "pooler" not in name
    )
    tokens = repr(np.asarray(model.preprocess([_PROBE]).get("input_ids", [])).tolist()).encode()
    return model, hashlib.sha256(b"".join([*digests, tokens])).hexdigest()


def _reason(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200]
