"""`upswell rebuild`."""

from typing import Annotated

import typer

from upswell.cli.options import DEFAULT_STATE, Config, State
from upswell.cli.output import progress_bar, say


def rebuild(
    afresh: Annotated[
        bool, typer.Option("--afresh", help="Retire every topic, with its name, and start anew.")
    ] = False,
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """Fit the topics again to the latest posts, and recount every week that still has its text.

    Topics keep their ids. A new text.language or text.encoder takes effect here, and starts them
    afresh; restart the daemon afterwards.
    """
    from contextlib import closing

    from upswell.pipeline.rebuild import rebuild as run
    from upswell.settings import TextSettings, load_settings
    from upswell.store.database import open_store
    from upswell.views import history
    from upswell.views.topics import topic_list

    settings = load_settings(config)
    as_stored = settings.model_copy(update={"text": TextSettings()})
    with closing(open_store(state, as_stored)) as store, progress_bar() as show:
        text = store.text.model_copy(update=settings.text.model_dump(exclude_unset=True))
        show("Rebuilding", 0, None)
        run(store, settings, text, afresh, lambda done: show("Encoding", done, None))
        history.refresh(store)
        with store.read() as connection:
            count = topic_list(connection).height
    say(f"There are now {count} topics. `upswell topics` lists them.")
