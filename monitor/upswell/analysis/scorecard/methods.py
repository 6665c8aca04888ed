"""The topic models that the scorecard compares, each behind the same call."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import tomotopy
from scipy.sparse import csr_matrix
from sklearn.cluster import HDBSCAN, AgglomerativeClustering
from sklearn.decomposition import NMF, PCA, LatentDirichletAllocation, TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from upswell.analysis.online import train
from upswell.analysis.scorecard.documents import Documents, Reader, sum_by
from upswell.analysis.subjects import Subjects
from upswell.arrays import Floats, Ints, unit
from upswell.topics import seeding
from upswell.topics.step import SMOOTHING, word_probabilities

ONLINE = "online LDA"
NO_TOPIC = -1
_VARIATIONAL_PASSES = 10
_GIBBS_SWEEPS = 200
_MOST_CLUSTERED = 5000  # Ward and HDBSCAN take time or memory quadratic in the posts
_HDBSCAN_DIMENSIONS = 50  # density means little in all of a vector's dimensions
_SMALLEST_CLUSTER = 1 / 6  # of an even share of the posts; gives HDBSCAN roughly the count asked


@dataclass(frozen=True)
class Fitted:
    weights: Floats  # (topic, word), none negative; P(word | topic) if `generative`
    mix: Callable[[Documents], Floats]  # (post, topic); zeros for a post that gets no topic
    generative: bool = False

    def main_topics(self, documents: Documents) -> Ints:
        mix = self.mix(documents)
        if not mix.shape[1]:
            return np.full(len(mix), NO_TOPIC)
        return np.where(mix.any(axis=1), mix.argmax(axis=1), NO_TOPIC)


def online_lda(training: Documents, count: int | None, seed: int) -> Fitted:
    model = train(training.reader.featuriser, training.posts, count, seed)
    alone = np.eye(len(model.topic_ids), dtype=np.float32)
    return from_subjects(Subjects(model, [], [], alone), training.reader)


def from_subjects(subjects: Subjects, reader: Reader) -> Fitted:
    """The monitor's own model, with its word probabilities over the scorecard's vocabulary."""
    counts = subjects.model.with_terms(reader.vocabulary.terms, list(reader.words)).counts
    return Fitted(
        word_probabilities(counts @ subjects.members).T,
        lambda documents: subjects.proportions(reader.featuriser, documents.posts),
        generative=True,
    )


def variational_lda(training: Documents, count: int, seed: int) -> Fitted:
    lda = LatentDirichletAllocation(
        count, max_iter=_VARIATIONAL_PASSES, max_doc_update_iter=30, random_state=seed
    ).fit(training.pooled())
    weights = lda.components_ / lda.components_.sum(axis=1, keepdims=True)
    return Fitted(weights, _by_words(lda.transform, count), generative=True)


def gibbs_lda(training: Documents, count: int, seed: int) -> Fitted:
    def tokens(bags: csr_matrix) -> list[list[str]]:
        words = np.repeat(bags.indices, bags.data.astype(int)).astype(str)
        ends = np.cumsum(np.asarray(bags.sum(axis=1), int).ravel())
        return [document.tolist() for document in np.split(words, ends[:-1])]

    def infer(bags: csr_matrix) -> Floats:
        documents = [lda.make_doc(document) for document in tokens(bags)]
        return np.array(lda.infer(documents, iterations=50, workers=1)[0])

    lda = tomotopy.LDAModel(k=count, eta=SMOOTHING, seed=seed)
    for document in tokens(training.pooled()):
        lda.add_doc(document)
    lda.train(_GIBBS_SWEEPS, workers=1)
    counts = np.zeros((training.bags.shape[1], count), np.float32)
    words = [int(word) for word in lda.used_vocabs]
    for topic in range(count):
        counts[words, topic] = lda.get_topic_word_dist(topic, normalize=False) - lda.eta
    return Fitted(word_probabilities(counts).T, _by_words(infer, count), generative=True)


def lsa(training: Documents, count: int, seed: int) -> Fitted:
    """A component has two ends. Its topic is the end with the heaviest word."""
    steps = make_pipeline(TfidfTransformer(), TruncatedSVD(count, random_state=seed))
    weights = steps.fit(training.pooled())[-1].components_.clip(0)
    return Fitted(weights, _by_words(lambda bags: steps.transform(bags).clip(0), len(weights)))


def nmf(training: Documents, count: int, seed: int) -> Fitted:
    steps = make_pipeline(TfidfTransformer(), NMF(count, max_iter=60, tol=1e-3, random_state=seed))
    weights = steps.fit(training.pooled())[-1].components_
    # The factors' scales are arbitrary, so a topic's part is weighed by the length of its words.
    lengths = np.linalg.norm(weights, axis=1)
    return Fitted(weights, _by_words(lambda bags: steps.transform(bags) * lengths, count))


def spherical_k_means(training: Documents, count: int, seed: int) -> Fitted:
    vectors = training.vectors[training.vectors.any(axis=1)]
    centroids = seeding.seed(vectors, vectors[:0], count, np.random.default_rng(seed))
    return _clusters(training, lambda vectors: (vectors @ centroids.T).argmax(axis=1))


def agglomerative(training: Documents, count: int, seed: int) -> Fitted:
    """Ward's method on a sample. Every other post joins the nearest cluster."""
    some = _some(training, seed)
    labels = AgglomerativeClustering(min(count, len(some))).fit_predict(some)
    centroids = unit(sum_by(labels, some))
    return _clusters(training, lambda vectors: (vectors @ centroids.T).argmax(axis=1))


def hdbscan(training: Documents, count: int, seed: int) -> Fitted:
    """Finds its own count, and leaves outliers out. Other posts follow their nearest neighbour."""
    some = _some(training, seed)
    reduction = PCA(min(_HDBSCAN_DIMENSIONS, len(some)), random_state=seed).fit(some)
    points = unit(reduction.transform(some))
    smallest = max(5, round(len(some) / count * _SMALLEST_CLUSTER))
    labels = HDBSCAN(smallest, 3, cluster_selection_method="leaf", copy=True).fit_predict(points)
    nearest = KNeighborsClassifier(1).fit(points, labels)
    return _clusters(training, lambda vectors: nearest.predict(unit(reduction.transform(vectors))))


METHODS: dict[str, tuple[str, Callable[[Documents, int, int], Fitted]]] = {
    "online": (ONLINE, online_lda),
    "variational": ("variational LDA", variational_lda),
    "gibbs": ("Gibbs LDA", gibbs_lda),
    "lsa": ("LSA", lsa),
    "nmf": ("NMF", nmf),
    "kmeans": ("spherical k-means", spherical_k_means),
    "agglomerative": ("agglomerative", agglomerative),
    "hdbscan": ("HDBSCAN", hdbscan),
}


def _by_words(infer: Callable[[csr_matrix], Floats], count: int) -> Callable[[Documents], Floats]:
    """A post with no known word gets no topic."""

    def mix(documents: Documents) -> Floats:
        mixes = np.zeros((len(documents), count))
        if (worded := documents.bags.getnnz(axis=1) > 0).any():
            mixes[worded] = infer(documents.bags[worded])
        return mixes

    return mix


def _some(training: Documents, seed: int) -> Floats:
    vectors = training.vectors[training.vectors.any(axis=1)]
    rows = np.random.default_rng(seed).permutation(len(vectors))[:_MOST_CLUSTERED]
    return vectors[np.sort(rows)]


def _clusters(training: Documents, assign: Callable[[Floats], Ints]) -> Fitted:
    """Words come from class-based TF-IDF: Grootendorst (2022), "BERTopic"."""

    def labels_of(documents: Documents) -> Ints:
        return np.where(documents.vectors.any(axis=1), assign(documents.vectors), NO_TOPIC)

    labels = labels_of(training)
    inside = labels != NO_TOPIC
    clusters = np.unique(labels[inside])
    weights = np.zeros((0, training.bags.shape[1]))
    if len(clusters):
        counts = csr_matrix(sum_by(labels[inside], training.bags[inside])).toarray()
        sizes = counts.sum(axis=1, keepdims=True)
        weights = counts / sizes.clip(1) * np.log1p(sizes.mean() / counts.sum(axis=0).clip(1))
    return Fitted(weights, lambda documents: 1.0 * (labels_of(documents)[:, None] == clusters))
