"""`upswell rebuild`."""

from typing import TYPE_CHECKING, Annotated

import typer

from upswell.cli.options import DEFAULT_STATE, Config, State, Yes
from upswell.cli.output import confirm, progress_bar, say

if TYPE_CHECKING:
    from upswell.store.database import Store

_NAMED = 5


def rebuild(
    afresh: Annotated[
        bool, typer.Option("--afresh", help="Retire every topic, yours too, and start anew.")
    ] = False,
    yes: Yes = False,
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """Fit the topics again to the latest posts, and recount every week that still has its text.

    Topics keep their ids. A new text.language or text.encoder takes effect here, and starts them
    afresh; restart the daemon afterwards. It asks before it retires a topic that you have curated.
    """
    from contextlib import closing

    from upswell.pipeline.rebuild import rebuild as run
    from upswell.settings import TextSettings, load_settings
    from upswell.store.database import open_store
    from upswell.views import history
    from upswell.views.topics import topic_list

    settings = load_settings(config)
    as_stored = settings.model_copy(update={"text": TextSettings()})
    with closing(open_store(state, as_stored)) as store:
        text = store.text.model_copy(update=settings.text.model_dump(exclude_unset=True))
        if (afresh or text.model_dump() != store.text.model_dump()) and not yes:
            _confirm_retiring(store)
        with progress_bar() as show:
            show("Rebuilding", 0, None)
            run(store, settings, text, afresh, lambda done: show("Encoding", done, None))
        history.refresh(store)
        with store.read() as connection:
            count = topic_list(connection).height
    say(f"There are now {count} topics. `upswell topics` lists them.")


def _confirm_retiring(store: "Store") -> None:
    from upswell.store import topics

    with store.read() as connection:
        active = [topic for topic in topics.read(connection).values() if topic.status == "active"]
    if curated := [t.title for t in active if t.curated]:
        titles = ", ".join(curated[:_NAMED]) + ", …" * (len(curated) > _NAMED)
        confirm(
            "Starting afresh retires every topic, with those that you defined, named, grouped, "
            f"merged or rejected ({len(curated)}: {titles}). This cannot be undone. Go on?",
            "Nothing has changed.",
        )
