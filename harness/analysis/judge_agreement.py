"""How well judges agree: each model with the people, and each person with each other."""

from collections import defaultdict
from itertools import combinations

from harness.analysis.rows import Table
from harness.data.judgements.record import Judgement
from harness.scoring.judged.verdicts import Verdicts
from harness.scoring.kappa import cohen

PEOPLE = "people"


def judge_agreement(verdicts: Verdicts) -> Table:
    """A model is compared with the verdict that stands among the people who judged the case."""
    pairs: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    names: dict[str, str] = {}

    def name(opinion: Judgement) -> str:
        """A judge keeps the first spelling of their name that is met."""
        return names.setdefault(opinion.judge, opinion.by)

    for post, subject in verdicts.subjects():
        opinions = sorted(verdicts.opinions(post, subject), key=lambda opinion: opinion.judge)
        people = [opinion for opinion in opinions if not opinion.model]
        for first, second in combinations(people, 2):
            pairs[name(first), name(second)].append((first.verdict, second.verdict))
        if agreed := verdicts.majority(people):
            for model in (opinion for opinion in opinions if opinion.model):
                pairs[name(model), PEOPLE].append((model.verdict, agreed.verdict))
    return [
        {"a": a, "b": b, "cases": kappa.items, "agreement": kappa.percentage, "kappa": kappa.kappa}
        for (a, b), ratings in sorted(pairs.items())
        for kappa in [cohen(ratings)]
    ]
