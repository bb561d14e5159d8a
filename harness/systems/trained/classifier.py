"""What the classifiers share: calibration, word features and undersampling."""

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
from harness.systems.trained.saved import Trained

Share = Annotated[float, Field(gt=0, le=1)]
_POSTS_PER_TOPIC, _MOST_TOPICS = 100, 50


class Classifier(Trained):
    calibration: np.ndarray
    """For each label, the intercept and slope that turn its score into log-odds (Platt, 1999)."""

    @abstractmethod
    def scores(self, posts: Sequence[Post]) -> np.ndarray:
        """Return a row of scores for each post, with a column for each label."""

    def fit(self, context: Context) -> None:
        context.task.require("labels", self.name)
        super().fit(context)

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        if not posts:
            return []
        task = self.context.task
        chances = sigmoid(self.calibration[:, 0] + self.calibration[:, 1] * self.scores(posts))
        return [task.decide(task.labels, row, 0.5, len(row)) for row in chances]

    def targets(self, posts: Sequence[Post]) -> np.ndarray:
        labels = self.context.task.labels
        return np.array([[label in post.gold for label in labels] for post in posts])


def platt(scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Fit each label's calibration, on scores of posts that the classifier was not trained on."""
    calibration = []
    for label_scores, label_targets in zip(scores.T, targets.T, strict=True):
        rows = np.column_stack([np.ones(len(scores)), label_scores])
        calibration.append(logistic_regression(rows, label_targets, [0, 1]))
    return np.array(calibration)


def word_counts(posts: Sequence[Post]) -> Any:
    """Count words and word pairs by their hashes, so that a saved model holds no post's words."""
    from sklearn.feature_extraction.text import HashingVectorizer

    hasher = HashingVectorizer(
        ngram_range=(1, 2), n_features=1 << 18, alternate_sign=False, norm=None
    )
    return hasher.transform([post.content for post in posts]).log1p()


def undersampled(posts: Sequence[Post], share: float, seed: int) -> list[int]:
    """Choose the posts to train on. Of the majority class, only `share` is kept in each topic,
    spread evenly from the topic's centre to its edge (Khademi et al., 2024)."""
    if share == 1:
        return list(range(len(posts)))
    from sklearn.cluster import KMeans
    from sklearn.feature_extraction.text import TfidfTransformer

    classes = [frozenset(post.gold) for post in posts]
    [(commonest, _)] = Counter(classes).most_common(1)
    majority = np.array([labels == commonest for labels in classes])
    topics = min(_MOST_TOPICS, 1 + len(posts) // _POSTS_PER_TOPIC)
    features = TfidfTransformer().fit_transform(word_counts(posts))
    features = features[:, features.getnnz(axis=0) > 0]
    distances = KMeans(topics, random_state=seed).fit_transform(features)
    kept = np.flatnonzero(~majority).tolist()
    for topic in range(topics):
        members = np.flatnonzero(majority & (distances.argmin(axis=1) == topic))
        members = members[np.argsort(distances[members, topic], kind="stable")]
        count = int(np.ceil(share * len(members)))
        kept += members[np.linspace(0, len(members) - 1, count).astype(int)].tolist()
    return sorted(kept)
