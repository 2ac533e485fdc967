import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from safetensors.torch import save_file

from rumorwatch.model.classifier import Fitting
from rumorwatch.model.tasks import TASKS
from rumorwatch.model.text.lsa import LatentSemantics
from rumorwatch.model.text.named import make_encoder
from rumorwatch.model.text.terms import terms, words
from rumorwatch.model.text.vocabulary import Vocabulary
from rumorwatch.model.training.train import Recipe, train
from rumorwatch.stream.engine import Engine
from rumorwatch.stream.policy import Policy
from tests.programs import missing
from tests.support import Stream, post, repost

TOPICS = ["storm rain flood wind river coast", "match goal team coach league score"]
RNG = np.random.default_rng(0)
TEXTS = [
    " ".join(f"{word}{RNG.integers(40)}" for word in RNG.choice(TOPICS[n % 2].split(), 12))
    for n in range(1500)
]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ＢＲＥＡＫＩＮＧ: See https://a.example/x?", ["breaking", ":", "see", "url"]),  # noqa: RUF001
        ("大桥倒塌了ok", ["大", "桥", "倒", "塌", "了", "ok"]),
        ("यह झूठ है 🙂", ["यह", "झूठ", "है", "🙂"]),
    ],
)
def test_words_are_found_in_any_script(text, expected):
    assert words(text) == expected


def test_one_shared_word_is_not_a_close_match():
    known = [terms("the bridge has collapsed"), terms("cats like boxes")]
    vocabulary = Vocabulary.fit(known)
    new = vocabulary.vectors(
        [terms("The Bridge has collapsed"), terms("a bridge tournament opens")]
    )
    similarity = (new @ vocabulary.vectors(known).T).toarray()
    assert similarity[0, 0] == pytest.approx(1)
    assert 0 < similarity[1, 0] < 0.25


@pytest.fixture(scope="module", params=["lsa", "lsa-wide", "doc2vec"])
def fitted(request):
    if request.param == "doc2vec" and not find_spec("gensim"):
        missing("`make doc2vec` builds gensim")
    encoder = make_encoder(request.param)
    encoder.fit(TEXTS, seed=0)
    return request.param, encoder


def test_an_encoder_puts_texts_of_one_topic_together(fitted):
    vectors = fitted[1].encode(TEXTS[:100])
    similarity = vectors[::2] @ vectors.T
    assert (similarity[:, ::2].mean(axis=1) > similarity[:, 1::2].mean(axis=1)).mean() > 0.9


ENCODE_ELSEWHERE = """
import sys, numpy, safetensors.torch
from rumorwatch.model.text.named import make_encoder
encoder = make_encoder(sys.argv[1])
for name, tensor in safetensors.torch.load_file(sys.argv[2]).items():
    setattr(encoder, name, tensor)
numpy.save(sys.argv[2], encoder.encode(sys.argv[3:]))
"""


def test_the_same_text_gives_the_same_vector_in_another_process_and_order(fitted, tmp_path):
    name, encoder = fitted
    save_file(encoder.state_dict(), tmp_path / "state")
    command = [sys.executable, "-c", ENCODE_ELSEWHERE, name, tmp_path / "state", *TEXTS[3::-1]]
    subprocess.run(command, check=True)
    np.testing.assert_array_equal(np.load(tmp_path / "state.npy")[::-1], encoder.encode(TEXTS[:4]))


def test_a_post_is_encoded_once_and_only_when_its_cascade_is_checked(recordings, monkeypatch):
    recipe = Recipe("glo-pgnn", TASKS["rumor"], 30, {"epochs": 1, "min_steps": 1})
    encoded, encode = [], LatentSemantics._encode
    monkeypatch.setattr(LatentSemantics, "_encode", lambda s, t: encoded.extend(t) or encode(s, t))
    engine = Engine(train(recordings, recipe, Fitting(), points=[]), Policy(threshold=1))
    encoded.clear()
    replies = [repost(n, kind="reply", text=f"reply {n}") for n in range(1, 26)]
    Stream(engine).send(
        [post("quiet", text="never checked"), post(text="claim"), *replies], batch_size=3
    )
    assert encoded == ["claim", *(reply.text for reply in replies[:20])]


def test_a_sentence_transformers_model_is_loaded_from_a_folder(tmp_path, empty_cache):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import BoW

    SentenceTransformer(modules=[BoW(["bridge", "cats", "rumor"])]).save(str(tmp_path / "bag"))
    encoder = make_encoder(str(tmp_path / "bag"))
    encoder.fit(["cats cats"], seed=0)
    np.testing.assert_array_equal(
        encoder.encode(["cats cats", None, "bridge"]), [[0, 1, 0], [0, 0, 0], [1, 0, 0]]
    )


def test_two_encoders_are_used_side_by_side():
    texts = [f"the {word} is closed today" for word in ("bridge", "school", "harbour")] * 2
    both, one = make_encoder("lsa+lsa"), make_encoder("lsa")
    for encoder in (both, one):
        encoder.fit(texts, 0)
    vectors = both.encode(iter([texts[0], None]))
    assert vectors.shape == (2, both.size)
    assert vectors[0].any()
    np.testing.assert_array_equal(vectors, np.tile(one.encode([texts[0], None]), 2))
