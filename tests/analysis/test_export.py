import numpy as np
import polars as pl
from gensim.corpora import MmCorpus
from gensim.models import LdaModel

from tests.analysis.reviews import SUBJECTS, as_json, refusal, run
from upswell.analysis.subjects import published
from upswell.cli.options import opened


def test_gensim_loads_the_model_and_agrees_with_the_monitor(state, tmp_path):
    run("export", "model", "--out", path := tmp_path / "topics.lda", "--state", state)
    lda, names = LdaModel.load(str(path)), pl.read_csv(f"{path}.topics.csv")
    with opened(state, None) as (store, _):
        model = published(store, "").model
    np.testing.assert_allclose(lda.get_topics(), model.probabilities.T, rtol=1e-4)

    words = {topic["topic_id"]: topic["words"] for topic in as_json("topics", "--state", state)}
    mix = dict(lda[lda.id2word.doc2bow(["pizza", "cheese", "garlic"])])
    assert words[names["topic_id"][max(mix, key=mix.get)]][0].split()[0] in SUBJECTS["food"]
    corpus = MmCorpus(f"{path}.mm")
    assert (len(corpus), corpus.num_terms) == (400, len(lda.id2word))
    assert {file.stat().st_mode & 0o777 for file in tmp_path.glob("topics.lda*")} == {0o600}


def test_a_state_without_topics_is_named(tmp_path):
    assert "has no topics yet" in refusal("export", "model", "--out", tmp_path / "topics.lda")
