"""Signs of doubt that need no encoder. The list is model-written."""

import re

# Words that call a post untrue, in the languages that are commonest on Bluesky, X and Weibo.
DOUBTING_WORDS = re.compile(
    r"""
    \b(?: fake | hoax | debunk\w* | untrue | not\ true | rumou?rs? | [dm]isinform\w* | false
    | photoshop\w* | fabricated | unconfirmed | satire | is\ (?:this|that|it)\ (?:true|real)
    | source\ ?\? | fals[oa]s? | mentira | bulo | boato | desmentid[oa]
    | (?:fuente|fonte)\ ?\?
    | faux | intox | rumeur | falsch\w* | gefälscht | gerücht\w* | stimmt\ nicht | quelle\ ?\?
    | bufala | nepnieuws | yalan | hoaks | фейк\w* | неправда | вранье
    | شائعة | إشاعة | كذب | मनगढ़ंत | अफवाह | फर्जी )(?!\w)
    | デマ | フェイク | 捏造 | 誤報 | ソースは | 가짜 | 루머 | ข่าวปลอม
    | 谣 | 謠 | 假的 | 假消息 | 假新闻 | 假新聞 | 不实 | 求证 | 真的吗
    """,
    re.VERBOSE,
)
