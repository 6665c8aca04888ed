"""From stored or incoming posts to what the model and the scan work on."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from upswell.arrays import Floats, Ints, unit
from upswell.settings import STATIC_ENCODER, TextSettings
from upswell.text.corpus import Corpus
from upswell.text.language import Language
from upswell.text.rows import Rows
from upswell.text.tokens import Lexicon
from upswell.text.vectors import Encoder, StaticEncoder, centre


@dataclass(frozen=True)
class Features:
    words: Rows  # good until the featuriser's next call
    terms: Rows
    vectors: Floats  # as the encoder gave them

    def centred(self, mean: Floats) -> Corpus:
        return Corpus(self.terms, centre(self.vectors, mean))

    def mean(self) -> Floats:
        # Shrunk, so that a few identical posts do not become their own mean and vanish.
        mean: Floats = unit(self.vectors).sum(axis=0) / np.float32(len(self.vectors) + 10)
        return mean


class Featuriser:
    """Holds caches, so each thread needs its own."""

    def __init__(self, settings: TextSettings) -> None:
        self.lexicon = Lexicon(Language(settings.language))
        self.encoder: Encoder
        if settings.encoder == STATIC_ENCODER:
            self.encoder = StaticEncoder(self.lexicon)
        else:
            from upswell.text.sentences import sentence_encoder  # an optional extra

            self.encoder = sentence_encoder(settings.encoder)

    def of(self, posts: pl.DataFrame) -> Features:
        """Posts need a `text` column. A slow encoder's stored `vector` is used if all have one."""
        words = self.lexicon.split(posts["text"])
        vectors: Floats
        if self.encoder.slow and "vector" in posts.columns and not posts["vector"].has_nulls():
            stored = np.frombuffer(b"".join(posts["vector"].to_list()), "<f2")
            vectors = stored.reshape(posts.height, self.encoder.dimensions).astype(np.float32)
        else:
            vectors = self.encoder.encode(posts["text"], words)
        return Features(words, self.lexicon.terms(words), vectors)

    def of_texts(self, texts: list[str]) -> Features:
        return self.of(pl.DataFrame({"text": texts}, {"text": pl.String}))

    def with_vectors(self, posts: pl.DataFrame, features: Features) -> pl.DataFrame:
        """Add the `vector` column, if the encoder is one whose vectors are stored."""
        if not self.encoder.slow:
            return posts
        packed = [row.tobytes() for row in features.vectors.astype("<f2")]
        return posts.with_columns(vector=pl.Series(packed, dtype=pl.Binary))


def authors_of(posts: pl.DataFrame) -> Ints:
    """A number for each post's author. A post with none is taken for a person of its own."""
    own = pl.col("created_at") + pl.int_range(pl.len())
    return posts.select(pl.col("author").fill_null(own)).to_series().to_numpy()
