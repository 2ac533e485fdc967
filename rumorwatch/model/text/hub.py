"""Finds a pretrained encoder, downloads it on first use, and makes sure that it is the same one.

An encoder is named `[int8:]NAME[@REVISION][#HASH]`, where NAME is a folder or is on Hugging Face.
A model file holds the whole form, since other weights would silently change its scores.
"""

import logging
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import torch

from rumorwatch.errors import EncoderUnavailableError
from rumorwatch.model.text.runtimes import Runtime, first_line, open_runtime

logger = logging.getLogger(__name__)

_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_ENCODERS = (
    f"int8:{_MULTILINGUAL}@e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "int8:intfloat/e5-small-v2@ffb93f3bd4047442299a41ebb6fa998a38507c52",
)
DEFAULT_ENCODER = "+".join(DEFAULT_ENCODERS)
FOLDER_VARIABLE = "RUMORWATCH_ENCODER_FOLDER"

_INT8 = "int8:"
_NAME = re.compile(r"(.*?)(?:@([0-9a-f]{40}))?(?:#([0-9a-f]{64}))?", re.DOTALL)
# A repository may also hold the same weights for other runtimes, which are gigabytes.
_NEEDED = re.compile(r"(\d+_\w+/)?[^/]+\.(json|safetensors|model|txt)")


@dataclass(frozen=True)
class Loaded:
    folder: Path
    is_int8: bool
    pinned_name: str

    def on(self, device: torch.device) -> Runtime:
        return open_runtime(self.folder, self.is_int8, device)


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
    folder, is_int8 = folder.resolve(), full_name.startswith(_INT8)
    found = open_runtime(folder, is_int8, torch.device("cpu")).sha256
    if sha256 not in (None, found):
        # The fault is this machine's and not the model's, so a worker must not refuse the model.
        raise EncoderUnavailableError(
            f"{folder} is not the encoder that this model was trained with ({name}), and would "
            f"change its scores: the hash of its weights is {found[:12]}, and not {sha256[:12]}"
        )
    pinned_name = f"{_INT8 if is_int8 else ''}{name}{f'@{revision}' if revision else ''}#{found}"
    return Loaded(folder, is_int8, pinned_name)


def folder_name(full_name: str) -> str:
    """Its place in a folder that holds several encoders."""
    return Path(_parts(full_name)[0]).name


def fetch_encoder(full_name: str) -> Path:
    """Its folder in the Hugging Face cache. The network is used only if it is not there."""
    from huggingface_hub import try_to_load_from_cache

    name, revision, _ = _parts(full_name)
    with suppress(OSError, ValueError):
        config = try_to_load_from_cache(name, "config.json", revision=revision)
        if isinstance(config, str) and _is_whole(folder := Path(config).parent, name):
            return folder
    from huggingface_hub import model_info, snapshot_download  # These are slower to import.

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
            f"cannot download the text encoder {name} ({first_line(error)}); run `rumorwatch fetch "
            f"encoder` where there is a network, set {FOLDER_VARIABLE} to a copy, or choose no "
            "encoder: `--model lite` to score, and `--encoder none` to train"
        ) from None


def _is_whole(folder: Path, name: str) -> bool:
    """An interrupted download leaves some of the files, and another program takes only its own."""
    if name == _MULTILINGUAL and not (folder / "sentencepiece.bpe.model").exists():
        return False
    weights = [*folder.glob("*.safetensors"), *folder.glob("pytorch_model.bin")]
    tokens = [*folder.glob("tokenizer.json"), *folder.glob("vocab.txt")]
    return bool(weights and tokens)


def _parts(full_name: str) -> tuple[str, str | None, str | None]:
    parts = _NAME.fullmatch(full_name.removeprefix(_INT8))
    assert parts is not None
    return parts[1], parts[2], parts[3]
