"""Fact-checkers' ratings, as our labels. Only `false` flags a post, so doubt gives `unverified`."""

# ruff: noqa: RUF001

import re
from collections.abc import Mapping
from functools import lru_cache
from unicodedata import normalize

from rumorwatch.core.records import LABELS, Label
from rumorwatch.sources.spellings import plain

# A line or two for each language or group of them.
_FALSE = """
false, mostly false, totally false, completely false, entirely false, very false, almost false,
false claim, false information, false news, this is false, untrue, not true, almost untrue,
incorrect, wrong, fake, fake news, fake quote, fabricated, fabricated content, hoax, scam, debunked,
pants on fire, four pinocchios, 4 pinocchios, three pinocchios, 3 pinocchios, total lie, lie,
altered, altered photo, altered image, altered video, doctored, miscaptioned, misattributed,
incorrect attribution, ai generated,
falso, falsa, es falso, é falso, bulo, mentira, errado, incorrecto, incorreto, montaje, montagem,
boato, golpe, estafa, mayormente falso, pimenta na língua, fals,
faux, fausse, c'est faux, plutôt faux, infox, intox, canular, photomontage,
falsch, größtenteils falsch, frei erfunden, fälschung, stimmt nicht, onwaar, onjuist, nep, vals,
bufala, notizia falsa, panzana pazzesca, pinocchio andante, falsk, falskt, feil, helt feil,
fałsz, nieprawda, nepravda, netačno, netočno, neistina, lažna vijest, hamis, ψευδές, ψευδής,
ложь, фейк, неправда, брехня, yanlış, asılsız, salah, hoaks, palsu, keliru, konten palsu,
hindi totoo,
خطأ, خاطئ, زائف, كاذب, مفبرك, غير صحيح, نادرست, جعلی, غلط,
गलत, ग़लत, झूठ, फर्जी, फ़र्ज़ी, असत्य, মিথ্যা, ভুয়া, தவறு, ปลอม, ข่าวปลอม,
错误, 錯誤, 虚假, 虛假, 不实, 不實, 谣言, 謠言, 誤り, 虚偽, 거짓, 전혀 사실 아님, 대체로 사실 아님
"""
_TRUE = """
true, mostly true, almost true, correct, mostly correct, accurate, mostly accurate, legit,
correct attribution, geppetto checkmark,
verdadero, cierto, verdadeiro, verdade, fato, vrai, plutôt vrai, richtig, wahr, stimmt,
größtenteils richtig, waar, vero, sant, prawda, pravda, istina, правда, doğru, benar,
صحيح, درست, सही, सच, সত্য, 正确, 正確, 属实, 屬實, ほぼ正確, 사실, 대체로 사실
"""
_NEITHER = """
half true, half false, partly true, partly false, partially true, partially false, true but,
mixture, mixed, mix, misleading, missing context, lacks context, needs context, out of context,
false context, exaggerated, exaggerates, distorted, distorts the facts, manipulated, deceptive,
cherry picks, spins the facts,
inaccurate, imprecise, flawed reasoning, not quite, not the whole story, incomplete, outdated,
one pinocchio, two pinocchios, 1 pinocchio, 2 pinocchios, full flop, half flip, no flip,
unproven, not proven, unsupported, unsubstantiated, unfounded, baseless, no evidence, unverifiable,
disputed, debatable, doubtful, undetermined, no verdict, research in progress, too early to say,
legend, myth, explainer, other, satire, labeled satire, originated as satire, parody, sarcasm,
engañoso, enganoso, enganador, impreciso, exagerado, distorcido, discutible, cuestionable, sátira,
insostenible, insustentável, falta contexto, sin contexto, sem contexto, fuera de contexto,
fora de contexto, descontextualizado, sin pruebas, verdad a medias, parcialmente falso,
verdadero pero, verdadeiro mas,
trompeur, contexte manquant, partiellement faux, en partie faux, exagéré, imprécis, infondé,
irreführend, teilweise falsch, teils falsch, fehlender kontext, unbelegt, manipuliert, misleidend,
fuorviante, fuori contesto, contesto mancante, c'eri quasi, nì,
manipulacja, częściowy fałsz, nieweryfikowalne, полуправда, манипуляция, маніпуляція,
karma, kısmen yanlış, yanıltıcı, sesat, menyesatkan, sebagian benar,
مضلل, زائف جزئيا, ساخر, گمراه کننده, भ्रामक, বিভ্রান্তিকর,
误导, 誤導, 部分错误, 部分錯誤, 事實釐清, 不正確, 根拠不明, ミスリード, 절반의 사실, 판단 유보
"""
_ORNAMENT = re.compile(r"""[\s_.,!#*"'“”«»()\[\]¡。।’\ufe0f❌✅✔-]+""")
_END_OF_RULING = re.compile(r"[.!:]\s|\s[-–—]\s")


def _key(rating: str) -> str:
    """Turkish has an i with no dot, which capitals do not keep apart from the usual one."""
    folded = normalize("NFKC", rating).casefold().replace("ı", "i")
    return _ORNAMENT.sub("", folded)


_TABLES: dict[Label, str] = {"false": _FALSE, "true": _TRUE, "unverified": _NEITHER}
_USUAL: dict[str, Label] = {
    _key(rating): label for label, table in _TABLES.items() for rating in table.split(",")
} | {_key(label): label for label in LABELS}


def given_label(rating: str, given: Mapping[str, str]) -> Label | None:
    """What the user has said that it means, with --label."""
    meant = given.get(plain(rating)) if given else None
    return next((label for label in LABELS if label == meant), None)


@lru_cache(maxsize=4096)
def usual_label(rating: str) -> Label | None:
    """The whole rating must be known, or else its first sentence, as in `False. It is open.`"""
    return _USUAL.get(_key(rating)) or _USUAL.get(_key(_END_OF_RULING.split(rating, 1)[0]))
