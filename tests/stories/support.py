from rumorwatch.core.briefs import Brief
from rumorwatch.core.records import Alert, FactCheck
from rumorwatch.core.stories import Dropped, Placement, Story
from rumorwatch.model.text.encoder import Encoders
from rumorwatch.stories.engine import StoryEngine
from rumorwatch.stream.state.store import MemoryStore
from tests.support import START, post, verdict

BRIDGE = "Engineers say the north bridge has collapsed into the river after a barge hit it"
WOLF = "A wolf escaped from the city zoo and is loose near the primary school"
TEA = "Had a lovely walk with my dog this morning, time for some tea"


def brief(name, text, retweets=10, score=0.9, label=None, now=START, **fields):
    alert = Alert(name, name, 10, 60, score, 0.8, "model") if score > 0.8 else None
    source = post(name, text=text, time=now - 60, **fields)
    judged = label and verdict(label, name, now, reviewer="ana", url="https://desk.example/1")
    return Brief(name, retweets, now, now, source, [(10, score)], alert, judged)


def debunk(claim, name="f1", label="false", **fields):
    return FactCheck(
        name, claim, label, 0, publisher="Checkers", url=f"https://c.example/{name}", **fields
    )


class Stage:
    """The stories engine, with what a reader of its outputs would know."""

    def __init__(self, encoders=None, **options):
        self.store, self._arguments = MemoryStore(), (encoders or Encoders(), options)
        self.stories, self.placements, self.flags, self.pages = {}, {}, [], []
        self.restart()

    def restart(self):
        self.engine = StoryEngine(self.store, self._arguments[0], **self._arguments[1])

    def send(self, *records, now=START):
        results = self.engine.process(records, [now] * len(records))
        self.store.write(results.changes)
        self.flags += results.flags
        self.pages += results.pages
        for output in results.outputs:
            match output:
                case Story():
                    self.stories[output.story] = output
                case Placement():
                    self.placements[output.cascade_id] = output
                case Dropped(what, name):
                    (self.stories if what == "story" else self.placements).pop(name, None)
        return self

    def groups(self):
        found = {story: [] for story in self.stories}
        for name, placement in self.placements.items():
            found[placement.story].append(name)
        assert {name: story.size for name, story in self.stories.items()} == {
            name: len(members) for name, members in found.items()
        }
        return sorted(map(sorted, found.values()))

    def story_of(self, name):
        return self.stories[self.placements[name].story]

    def paged(self):
        return [page.cascade_id for page in self.pages if page.ended is None]
