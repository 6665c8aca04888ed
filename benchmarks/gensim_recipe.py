"""The speed baseline: what a gensim user writes to learn and score a stream of posts.

    python -m benchmarks.gensim_recipe POSTS.jsonl

It parses, tokenises, updates a 50-topic LdaModel per 2,000 posts and scores them. It stores
nothing, detects nothing, and fixes its vocabulary on the first 20,000 posts.
"""

from __future__ import annotations

import json
import sys
from itertools import islice
from pathlib import Path

import numpy as np
from gensim.corpora import Dictionary
from gensim.models import LdaModel
from gensim.parsing.preprocessing import preprocess_string

TOPICS, MINIBATCH, VOCABULARY_POSTS = 50, 2_000, 20_000


def words(line: str) -> list[str]:
    return preprocess_string(json.loads(line)["text"])


def main(path: str) -> None:
    with Path(path).open(encoding="utf-8") as file:
        vocabulary = Dictionary(map(words, islice(file, VOCABULARY_POSTS)))
        vocabulary.filter_extremes(no_below=2)
        model = LdaModel(id2word=vocabulary, num_topics=TOPICS, eval_every=None, random_state=0)
        prevalence = np.zeros(TOPICS)
        file.seek(0)
        while batch := [vocabulary.doc2bow(words(line)) for line in islice(file, MINIBATCH)]:
            model.update(batch)
            weights, _ = model.inference(batch)
            prevalence += (weights / weights.sum(axis=1, keepdims=True)).sum(axis=0, dtype=float)
    print(f"{prevalence.sum():.0f} posts")


if __name__ == "__main__":
    main(sys.argv[1])
