"""`upswell export model`."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from upswell.cli import output, studying
from upswell.cli.options import DEFAULT_STATE, Config, State, opened


def model(
    out: Annotated[
        Path,
        typer.Option(metavar="FILE", help="The model's file. The others begin with its name."),
    ],
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """The published model as a gensim LdaModel, with its dictionary and a corpus, for pyLDAvis."""
    import polars as pl
    from gensim.corpora import MmCorpus

    from upswell.analysis.export import to_gensim
    from upswell.analysis.sample import from_store
    from upswell.analysis.subjects import published

    studying.check_destinations(state, [config], [("--out", out)])
    with opened(state, config) as (store, _):
        subjects = published(store, str(state))
        lda, corpus = to_gensim(subjects, from_store(store, str(state), studying.DEFAULT_LIMIT))
    names = pl.DataFrame({"topic_id": subjects.topic_ids, "label": subjects.names})
    # Drafted in a private folder, since the files hold customers' words.
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".upswell-") as folder:
        draft = Path(folder, out.name)
        lda.save(str(draft))
        MmCorpus.serialize(f"{draft}.mm", corpus, lda.id2word)
        output.spreadsheet_safe(names.with_row_index("topic")).write_csv(f"{draft}.topics.csv")
        for file in sorted(Path(folder).iterdir()):
            file.chmod(0o600)
            output.say(str(file.replace(out.with_name(file.name))))
    output.tell(f"Wrote {names.height} topics. Load them with LdaModel.load({str(out)!r}).")
