"""Posts in which a few words name drugs, and models that know those words imperfectly or not at all."""

import json
import random
import re
from math import exp, log

from tests.support.files import WORDS, jsonl
from tests.support.server import Answer

DRUGS, FILLER = WORDS[:350:3], [word for n, word in enumerate(WORDS) if n % 3]


def drug_posts(seed, labels=100, name="posts.jsonl"):
    """A third of the posts name drugs. Many names are rare, so a dictionary misses about half."""
    draw, posts = random.Random(seed), []
    for number in range(labels + 10):
        count = draw.choice([1, 1, 2, 3]) if draw.random() < 1 / 3 else 0
        drugs = draw.choices(DRUGS, [rank**-0.6 for rank in range(1, len(DRUGS) + 1)], k=count)
        words = [*drugs, *draw.sample(FILLER, 7)]
        draw.shuffle(words)
        gold = [drug for drug in dict.fromkeys(drugs) if draw.random() < 0.9]  # labellers slip too
        split = "train" if number < labels else "test"
        posts.append({"text": " and ".join(words), "keyphrases": gold, "split": split})
    return jsonl(name, posts)


def yes_or_no(chance):
    """A one-word reply, with the probabilities of both words."""
    word = "yes" if chance >= 0.5 else "no"
    return Answer(word, first_tokens={"yes": log(chance), "no": log(1 - chance)})


def simulated_model(seed, *, helpful):
    """The helpful model lists 80% of the drugs and 8% of the other words, which alone is no better
    than a dictionary, and misjudges about one word in 15. The other takes no notice of drugs."""

    def script(seen):
        instructions = seen.body["messages"][0]["content"]
        draw = random.Random(f"{seed}/{seen.body['messages']}")
        if "It made these mistakes" in seen.last:
            return Answer(json.dumps({"instructions": f"Follow rule {draw.random()}."}))
        if "Which one noun" in seen.last:
            return Answer("a drug")
        if re.search(r"yes\b.* no\b", instructions):
            phrase = seen.last.split('"')[1] if '"' in seen.last else seen.last
            leaning = (3 if phrase in DRUGS else -3) if helpful else 0
            return yes_or_no(1 / (1 + exp(-draw.gauss(leaning, 2))))
        words = [word for word in seen.last.partition("\n")[0].split() if word != "and"]
        chances = [(0.8 if word in DRUGS else 0.08) if helpful else 0.15 for word in words]
        listed = [word for word, p in zip(words, chances, strict=True) if draw.random() < p]
        return Answer(json.dumps({"keyphrases": listed}))

    return script
