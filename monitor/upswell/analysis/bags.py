"""Posts as a sparse matrix of terms, which is what the libraries take."""

import numpy as np
from scipy.sparse import csr_matrix

from upswell.text.rows import Rows
from upswell.topics.model import Model


def bags_of(terms: Rows, vocabulary: Model) -> csr_matrix:
    """Posts by the model's terms. As in the monitor, a term counts once in a post."""
    slots = vocabulary.slots(terms.values)
    known = slots >= 0
    places = (terms.owners()[known], slots[known])
    return csr_matrix((np.ones(known.sum()), places), (len(terms), len(vocabulary.terms)))
