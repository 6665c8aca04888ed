"""`upswell drivers`: which topics, for which customers, go with a bad experience?"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from upswell.cli import output, studying
from upswell.cli.options import DEFAULT_STATE, Config, State, TableOrJson, opened
from upswell.cli.replay import DayFirst, PostsMap, with_flags
from upswell_connectors.errors import InputError


def drivers(
    posts: studying.Posts = None,
    target: Annotated[
        str,
        typer.Option(
            help="A bad experience: sentiment, `'rating<7'`, `'status=returned'` or a "
            "yes-or-no column."
        ),
    ] = "sentiment",
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Use a further column. Repeatable.")
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Leave a column out. Repeatable.")
    ] = None,
    join: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of further columns; needs --on.")
    ] = None,
    on: Annotated[
        str,
        typer.Option(
            metavar="COLUMN[=COLUMN]", help="The posts' column to join on, and the table's."
        ),
    ] = "",
    cap: Annotated[
        str,
        typer.Option(
            metavar="COLUMN[=N]",
            help="Keep at most N posts for each value; without N, as many as all the others have.",
        ),
    ] = "",
    themes: Annotated[
        bool, typer.Option("--themes", help="Use the state's themes in place of their topics.")
    ] = False,
    topics: Annotated[
        int | None, typer.Option(min=2, max=400, help="How many topics to learn from a file.")
    ] = None,
    rules: Annotated[int, typer.Option(min=2, max=64, help="The most rules.")] = 12,
    single_topics: Annotated[
        bool, typer.Option("--single-topics", help="Let no rule speak of several topics together.")
    ] = False,
    compare: Annotated[
        bool, typer.Option("--compare", help="Also compare six other classifiers and their vote.")
    ] = False,
    format: TableOrJson = "table",
    out: studying.Page = None,
    seed: studying.Seed = 0,
    limit: studying.Limit = studying.DEFAULT_LIMIT,
    posts_map: PostsMap = None,
    day_first: DayFirst = None,
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """Find which topics, for which customers, go with a bad experience.

    Example: `upswell drivers reviews.csv --target 'rating<3' --join countries.csv --on country`
    """
    studying.require_extra()
    from upswell.analysis import sample as samples
    from upswell.analysis import subjects
    from upswell.analysis.drivers import sections
    from upswell.analysis.drivers.evidence import Question, gather
    from upswell.analysis.drivers.study import study_drivers
    from upswell.analysis.drivers.target import Target
    from upswell.settings import load_settings

    if bool(join) != bool(on):
        raise InputError("--join FILE and --on COLUMN go together: --join gdp.csv --on country.")
    studying.check_destinations(state, [posts, join, config], [("--out", out)])
    question = Question(Target.parse(target), keep or (), ignore or (), join, on, cap, seed)
    if posts:
        if themes:
            raise InputError("--themes: a file has none. Replay it, and group its topics there.")
        settings = load_settings(config)
        mapping = with_flags(settings.files.posts, posts_map, question.columns, day_first)
        sample = samples.from_file(posts, mapping, settings, limit, seed, output.tell)
        evidence = gather(sample, question, settings.files.posts.metadata)
        found = subjects.learned(sample, topics or settings.topics.count, seed)
    else:
        studying.refuse_mapping(posts_map)
        if topics:
            raise InputError(
                "--topics is for a file. Stored posts are studied by their own topics."
            )
        with opened(state, config) as (store, _):
            sample = samples.from_store(store, str(state), limit)
            evidence = gather(sample, question, sample.kept)
            found = subjects.published(store, str(state), themes)
    with studying.progress() as progress:
        result = study_drivers(
            evidence,
            question,
            found,
            most_rules=rules,
            grouped=not single_topics,
            compared=compare,
            progress=progress,
        )

    if format == "json":
        output.show_json(asdict(result))
    else:
        studying.show_sections(sections.lead(result), sections.sections(result, page=False))
    if out:
        page = sections.sections(result, page=True)
        studying.save_page(out, sections.TITLE, sections.lead(result), page)
