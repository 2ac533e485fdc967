"""What a story's verdicts and the fact-checks say of a cascade that nobody has judged."""

from collections.abc import Sequence

from rumorwatch.core.stories import Flag, Inherited
from rumorwatch.stories.similarity import Rarities, compare
from rumorwatch.stories.stance import differ
from rumorwatch.stories.store import Member, StoryState

_SURE_FROM = 0.66
_TRANSLATION_FROM, _TRANSLATION_WORDING = 0.9, 0.2  # The cosines of meaning and, at most, of words.


def inherited(
    member: Member, judged: Sequence[Member], state: StoryState, rarities: Rarities
) -> Inherited | None:
    """It is sure only of near copies and translations, and only where their verdicts agree."""
    if member.desk_verdict is not None or not judged:
        return None
    labels = [each.verdict.label for each in judged if each.verdict]
    # Words grow common and posts are deleted, but what was sure stays so while its verdict stands.
    old, names = member.placement.inherited, [each.name for each in judged]
    if old is not None and old.sure and old.cascade_id in names and set(labels) == {old.label}:
        return old
    own, theirs = state.posts[member.number], [state.posts[each.number] for each in judged]
    found = compare(own, theirs, rarities)
    similarities = found.similarity
    is_near = (similarities >= _SURE_FROM) | (
        (found.meaning >= _TRANSLATION_FROM) & (found.wording <= _TRANSLATION_WORDING)
    )
    sure = [n for n, gist in enumerate(theirs) if is_near[n] and not differ(own.text, gist.text)]
    closest = max(sure or range(len(judged)), key=similarities.__getitem__)
    return Inherited(judged[closest].name, labels[closest], len({labels[n] for n in sure}) == 1)


def flag(member: Member, state: StoryState) -> Flag | None:
    """The desk's word outranks a fact-check's, and fact-checks that disagree flag nothing."""
    placement = member.placement
    if member.desk_verdict is not None:
        return None
    retweets = placement.flag.retweets if placement.flag else member.retweets
    found = Flag(member.name, placement.story, retweets)
    covering = placement.inherited if placement.inherited and placement.inherited.sure else None
    sure = [match for match in placement.matches if match.sure]
    if covering is not None and covering.label != "false":
        return None
    if sure and all(match.label == "false" for match in sure):
        found.fact_check, found.claim = sure[0].id, sure[0].claim
        found.publisher, found.url = sure[0].publisher, sure[0].url
    elif covering is not None and (verdict := state.members[covering.cascade_id].verdict):
        found.judged, found.publisher, found.url = (
            covering.cascade_id,
            verdict.reviewer,
            verdict.url,
        )
    else:
        return None
    return found
