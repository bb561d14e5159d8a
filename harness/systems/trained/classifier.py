"""From a classifier's scores to calibrated answers."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from harness.data.post import Post
from harness.data.prediction import Prediction
from harness.systems.base import Context
from harness.systems.selection import logistic_regression, sigmoid
from harness.systems.trained.saved import Array, Trained

Share = Annotated[float, Field(gt=0, le=1)]
_POSTS_PER_TOPIC, _MOST_TOPICS = 100, 50


class Classifier(Trained):
    calibration: Array
    """For each label, the intercept and slope that turn its score into log-odds (Platt, 1999)."""

    @abstractmethod
    def scores(self, posts: Sequence[Post]) -> Array:
        """A row for each post and a column for each label."""

    def fit(self, context: Context) -> None:
        context.task.require("labels", self.name)
        super().fit(context)

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        if not posts:
            return []
        task = self.context.task
        chances = sigmoid(self.calibration[:, 0] + self.calibration[:, 1] * self.scores(posts))
        return [task.decide(task.labels, row, 0.5, len(row)) for row in chances]

    def targets(self, posts: Sequence[Post]) -> Array:
        return np.array(
            [[label in post.gold for label in self.context.task.labels] for post in posts]
        )


def platt(scores: Array, targets: Array) -> Array:
    """From scores of posts that the classifier was not trained on."""
    return np.array(
        [
            logistic_regression(np.column_stack([np.ones(len(own)), own]), right, [0, 1])
            for own, right in zip(scores.T, targets.T, strict=True)
        ]
    )


def word_counts(posts: Sequence[Post]) -> Any:
    """Hashed words and word pairs: nothing to fit, and no word of any post in a saved model."""
    from sklearn.feature_extraction.text import HashingVectorizer

    hasher = HashingVectorizer(
        ngram_range=(1, 2), n_features=1 << 18, alternate_sign=False, norm=None
    )
    return hasher.transform([post.content for post in posts]).log1p()


def undersampled(posts: Sequence[Post], share: float, seed: int) -> list[int]:
    """Which posts to train on: all but the majority class, and `share` of that in each topic,
    spread evenly from the topic's centre to its edge (Khademi et al., 2024)."""
    if share == 1:
        return list(range(len(posts)))
    from sklearn.cluster import KMeans
    from sklearn.feature_extraction.text import TfidfTransformer

    classes = [frozenset(post.gold) for post in posts]
    [(commonest, _)] = Counter(classes).most_common(1)
    majority = np.array([own == commonest for own in classes])
    topics = min(_MOST_TOPICS, 1 + len(posts) // _POSTS_PER_TOPIC)
    features = TfidfTransformer().fit_transform(word_counts(posts))
    distances = KMeans(topics, random_state=seed).fit_transform(
        features[:, features.getnnz(axis=0) > 0]
    )
    kept = np.flatnonzero(~majority).tolist()
    for topic in range(topics):
        members = np.flatnonzero(majority & (distances.argmin(axis=1) == topic))
        members = members[np.argsort(distances[members, topic], kind="stable")]
        kept += members[
            np.linspace(0, len(members) - 1, int(np.ceil(share * len(members)))).astype(int)
        ].tolist()
    return sorted(kept)
