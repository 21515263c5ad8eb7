"""`adaptive` with or without each idea. Those that did not help exist only here."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from math import exp, log
from random import Random

from phasewright.graphs import Candidate, PhaseGraph
from phasewright.search import Feedback, Task
from phasewright.search.adaptive import Adaptive, Way

GAIN, STALE_TRIALS, FOUNDERS = 1.01, 80, 32
# Ideas that are ways of making a child.
WAYS = {"rewinding": ("rewind", "variant"), "grafting": ("graft",), "walking": ("walk",)}
IDEAS = (*WAYS, "bandit", "adapting", "idle", "restarts", "pruning")


class WithIdeas(Adaptive):
    def __init__(self, task: Task, ideas: Collection[str]) -> None:
        super().__init__(task)
        self._ideas, self._first_guide = ideas, self.guide
        self._told: dict[int, Feedback] = {}
        self._tries, self._added, self._changed = Counter[str](), Counter[str](), Counter[str]()
        self._wins, self._gains = defaultdict[str, float](float), defaultdict[str, float](float)
        self._last_gain = 0

    def ways(self) -> Mapping[Way, float]:
        off = {name for idea, names in WAYS.items() if idea not in self._ideas for name in names}
        if self.asked < self.founded_at or not self.members:
            off.discard("walk" if "variant" in off else "")  # founders must come from somewhere
        every: dict[Way, float] = {self.walk: 1.5, **super().ways()}
        ways = {way: weight for way, weight in every.items() if way.__name__ not in off}
        ways |= {self.prune: 2} if "pruning" in self._ideas else {}
        if "bandit" not in self._ideas:
            return ways
        rates = {w: (self._wins[w.__name__] + 1) / (self._tries[w.__name__] + 8) for w in ways}
        return {way: weight * rates[way] for way, weight in ways.items()}

    def prune(self, parent: Candidate, rng: Random) -> Candidate:
        order = parent.order
        for _ in range(rng.randint(1, 4)):
            start = rng.randint(0, len(order))
            order = order.splice(start, start + rng.randint(1, len(order) // 4 + 1))
        return self.space.repair(parent.with_order(order), rng)

    def learn(self, feedback: Sequence[Feedback]) -> None:
        for item in feedback:
            self._credit(item)
            twin = self.members.get(item.code)
            longer = twin and len(twin.candidate.order) < len(item.proposal.candidate.order)
            if not (longer and "pruning" in self._ideas):
                super().learn([item])
        if "restarts" in self._ideas and self.told - self._last_gain > STALE_TRIALS:
            self.members, self.founded_at, self._last_gain = {}, self.asked + FOUNDERS, self.told
        guide = self._first_guide
        appeal = {name: guide.appeal.get(name, 1) for name in guide.graph.phases}
        if "idle" in self._ideas:
            appeal = {
                n: a * (self._changed[n] + 1) / (self._added[n] + 1) for n, a in appeal.items()
            }
        if "adapting" in self._ideas and self.members:
            best = PhaseGraph.from_orders(each.candidate.order for each in self.members.values())
            guide = replace(guide, graph=PhaseGraph.merged([guide.graph, best], [2, 1], True))
            appeal = {n: a * exp(min(2, max(-1, 5 * self._gains[n]))) for n, a in appeal.items()}
        self.guide = replace(guide, appeal=appeal)

    def _credit(self, item: Feedback) -> None:
        proposal, values = item.proposal, [each.value for each in self.members.values()]
        way, self._told[proposal.id] = proposal.note.get("by", ""), item
        if item.values and (not values or item.values[0] * GAIN < values[0]):
            self._last_gain = proposal.id
        if "parent" not in proposal.note or not values:
            return
        self._tries[way] += 1
        if item.values and item.code not in self.members and item.values[0] < values[-1]:
            self._wins[way] += 1 if self._last_gain == proposal.id else 0.2
        parent = self._told[proposal.note["parent"]]
        before, after = (Counter(each.proposal.candidate.order.names) for each in (parent, item))
        for name in (added := after - before):
            self._added[name] += 1
            self._changed[name] += item.code != parent.code
            if item.values and parent.values:
                gain = max(log(parent.values[0] / item.values[0]), -0.1)
                self._gains[name] += gain / len(added) ** 0.5
