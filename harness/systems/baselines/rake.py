"""RAKE (Rose et al., 2010): runs of words between stop words, scored by degree over frequency."""

from collections import Counter
from itertools import groupby

from harness.systems.baselines.ranker import Ranker, Scores
from harness.text.candidates import MAX_CANDIDATE_WORDS, Analysis
from harness.text.stems import lower_case
from harness.text.tagging import stop_words


class Rake(Ranker):
    name = "rake"
    needs_candidates = False

    def score(self, analysis: Analysis) -> Scores:
        language = self.context.language
        stop = stop_words(language)

        def is_content(word: str) -> bool:
            return word not in stop and len(word) > 1 and any(map(str.isalpha, word))

        runs = groupby((lower_case(word, language) for word in analysis.words), is_content)
        phrases = [list(run) for content, run in runs if content]
        phrases = [phrase for phrase in phrases if len(phrase) <= MAX_CANDIDATE_WORDS]
        frequency = Counter(word for phrase in phrases for word in phrase)
        degree = Counter(word for phrase in phrases for word in phrase * len(phrase))
        return {" ".join(p): sum(degree[word] / frequency[word] for word in p) for p in phrases}
