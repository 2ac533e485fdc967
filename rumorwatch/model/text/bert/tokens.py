"""Splits texts into a BERT encoder's tokens."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from hashlib import sha256
from pathlib import Path

from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer

Split = Callable[[str, int], list[int]]  # Takes a text and the most tokens, and gives their ids.

# The SHA-256 of XLM-R's vocabulary in its two forms, as the multilingual encoder has them.
_XLM_R_JSON = "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8"
_XLM_R_PIECES = "cfc8146abe2a0488e9e2a0c56de7952f7c11ab059eca145a0a727afce0db2865"
_START, _END, _UNKNOWN = 0, 2, 3  # XLM-R's ids. Any other is SentencePiece's own, plus 1.


def open_tokenizer(folder: Path) -> Split:
    """XLM-R's 250,000 tokens take 275 MB in `tokenizers`, and a fifth of that in SentencePiece.

    The two differ where splits tie, as those of "......." do, and a post that spells out a special
    token such as "</s>" is only text to SentencePiece.
    """
    described = (folder / "tokenizer.json").read_bytes()
    if sha256(described).hexdigest() != _XLM_R_JSON:
        tokenizer = Tokenizer.from_buffer(described)
        tokenizer.no_padding()
        return partial(_split_as_described, tokenizer)
    pieces = (folder / "sentencepiece.bpe.model").read_bytes()
    if sha256(pieces).hexdigest() != _XLM_R_PIECES:
        raise ValueError("its sentencepiece.bpe.model does not go with its tokenizer.json")
    # It takes a quarter of a second and frees the GIL, so the rest of a model loads meanwhile.
    loading = ThreadPoolExecutor(1).submit(SentencePieceProcessor, model_proto=pieces)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=loading.result)  # A child would not have the loading thread.
    return partial(_split_as_xlm_r, loading)


def _split_as_described(tokenizer: Tokenizer, text: str, most: int) -> list[int]:
    tokenizer.enable_truncation(most)
    return list(tokenizer.encode(text).ids)


def _split_as_xlm_r(loading: Future[SentencePieceProcessor], text: str, most: int) -> list[int]:
    pieces = loading.result().encode(text)[: most - 2]
    return [_START, *(piece + 1 if piece else _UNKNOWN for piece in pieces), _END]
