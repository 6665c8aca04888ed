"""Fit the topics again from the stored posts: after drift, or for another language or encoder."""

from collections.abc import Callable
from dataclasses import replace

from sqlalchemy import Connection

from upswell.pipeline.evaluate import Evaluator
from upswell.pipeline.features import Featuriser
from upswell.pipeline.progress import Progress
from upswell.records import FIRST_FIT_POSTS, TOPIC_KINDS
from upswell.settings import Settings, TextSettings
from upswell.store import incidents, models, posts, state, topics
from upswell.store.database import Store


def rebuild(
    store: Store,
    settings: Settings,
    text: TextSettings,
    afresh: bool,
    on_progress: Callable[[int], None],
) -> None:
    """Topics keep their ids unless `afresh`, which a change of `text` implies.

    The first transaction leaves a fit due, so an interrupted rebuild ends at the next evaluation.
    """
    featuriser = Featuriser(text)  # a wrong encoder fails here, before anything has changed
    with store.write() as connection:
        current = state.read(connection)
        if text.encoder != store.text.encoder:
            _encode(connection, featuriser, on_progress)
        if afresh or text.model_dump() != store.text.model_dump():
            _forget_topics(connection, current.evaluated_until or 0)
        if current.progress:
            progress = replace(Progress.from_json(current.progress), next_fit_posts=FIRST_FIT_POSTS)
            state.update(connection, progress=progress.to_json())
        state.update(connection, revision=current.revision + 1, **text.model_dump())
    Evaluator(replace(store, text=text), settings).catch_up()


def _encode(
    connection: Connection, featuriser: Featuriser, on_progress: Callable[[int], None]
) -> None:
    posts.drop_vectors(connection)
    done = 0
    for page in (
        posts.pages(connection, (*posts.KEY, "text"), posts.WITH_TEXT)
        if featuriser.encoder.slow
        else ()
    ):
        for part in page.iter_slices(500):
            posts.set_vectors(connection, featuriser.with_vectors(part, featuriser.of(part)))
            on_progress(done := done + part.height)


def _forget_topics(connection: Connection, now: int) -> None:
    models.withdraw(connection)
    active = (topic for topic in topics.read(connection).values() if topic.status == "active")
    topics.save(connection, (replace(topic, status="retired") for topic in active))
    # Their trails point into the old vectors, so they cannot be followed any further.
    followed = (i for i in incidents.read(connection) if i.kind in TOPIC_KINDS)
    ended = (
        replace(i, status="resolved", resolved_at=i.resolved_at or now, trail={}) for i in followed
    )
    incidents.save(connection, ended)
