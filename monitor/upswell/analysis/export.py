"""The published model as a gensim `LdaModel`, for tools such as pyLDAvis."""

import numpy as np
from gensim.corpora import Dictionary
from gensim.matutils import Sparse2Corpus
from gensim.models import LdaModel

from upswell.analysis.bags import bags_of
from upswell.analysis.sample import Sample
from upswell.analysis.subjects import Subjects
from upswell.topics.model import PRIOR_MASS
from upswell.topics.step import SMOOTHING
from upswell_connectors.errors import InputError

Bag = list[tuple[int, float]]


def to_gensim(subjects: Subjects, sample: Sample) -> tuple[LdaModel, list[Bag]]:
    """The model, whose `id2word` is its dictionary, and the sample's posts as bags of its terms.

    Word probabilities carry over exactly. gensim has no place for a prior from each post's vector,
    so the prior's mass is shared among the topics by their sizes.
    """
    model = subjects.model
    if not len(model.terms):
        raise InputError(f"The topics of {sample.source} have no words yet. Replay more posts.")
    bags = bags_of(sample.featuriser.of(sample.posts).terms, model)
    corpus = [bag for bag in Sparse2Corpus(bags, documents_columns=False) if bag]
    spellings: dict[str, None] = {}
    for slot, spelling in enumerate(model.spellings):  # a dictionary needs them all different
        spellings[f"{spelling} ({slot})" if spelling in spellings else spelling] = None
    dictionary = Dictionary.from_corpus(corpus, dict(enumerate(spellings)))
    sizes = model.sizes @ subjects.members + 1
    lda = LdaModel(
        num_topics=len(subjects.names),
        id2word=dictionary,
        alpha=PRIOR_MASS * sizes / sizes.sum(),
        eta=SMOOTHING,
        random_state=0,
    )
    lda.state.sstats = np.ascontiguousarray((model.counts @ subjects.members).T)
    lda.state.numdocs = len(corpus)
    lda.sync_state()
    return lda, corpus
