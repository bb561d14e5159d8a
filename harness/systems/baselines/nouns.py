"""TF-IDF over single nouns, for keyphrases that are mostly one word long, such as names or tags."""

from harness.systems.baselines.ranker import Scores
from harness.systems.baselines.tfidf import TfIdf
from harness.text.candidates import Analysis, Candidate
from harness.text.stems import lower_case
from harness.text.tagging import NOUN


class Nouns(TfIdf):
    name = "nouns"

    def score(self, analysis: Analysis) -> Scores:
        nouns: dict[str, Candidate] = {}
        for position, tag in enumerate(analysis.tags):
            word, stem = analysis.words[position], analysis.stems[position]
            if tag == NOUN and len(word) > 1:
                first = Candidate(lower_case(word, self.context.language), (stem,), [])
                nouns.setdefault(stem, first).positions.append(position)
        return super().score(analysis._replace(candidates=list(nouns.values())))
