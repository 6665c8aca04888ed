"""`upswell evaluate` and `upswell intrusion`: can these topics be trusted?"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from upswell.cli import output, studying
from upswell.cli.options import DEFAULT_STATE, Config, State, TableOrJson, opened
from upswell.cli.replay import DayFirst, PostsMap, with_flags
from upswell_connectors.errors import InputError

if TYPE_CHECKING:
    from upswell.analysis.scorecard.study import Scorecard


def evaluate(
    posts: studying.Posts = None,
    labels: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Each post's known subject, if any.")
    ] = None,
    topics: Annotated[
        list[str] | None, typer.Option(metavar="N,N", help="The topic counts to try.")
    ] = None,
    methods: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME,NAME",
            help="Any of online, variational, gibbs, lsa, nmf, kmeans, agglomerative, hdbscan.",
        ),
    ] = None,
    pool: Annotated[
        Literal["author", "day"] | None,
        typer.Option(help="Join short posts into documents for batch LDA, LSA and NMF."),
    ] = None,
    intrusion_sheet: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a word-intrusion sheet as CSV, and its key."),
    ] = None,
    format: TableOrJson = "table",
    out: studying.Page = None,
    seed: studying.Seed = 0,
    limit: studying.Limit = studying.DEFAULT_LIMIT,
    posts_map: PostsMap = None,
    day_first: DayFirst = None,
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """Compare the monitor's topics with other topic models, and recommend how many to have.

    Example: upswell evaluate tickets.csv --labels category --out scorecard.html
    """
    studying.require_extra()
    from upswell.analysis import sample as samples
    from upswell.analysis import subjects
    from upswell.analysis.scorecard import sections
    from upswell.analysis.scorecard.study import LEAST_POSTS, Plan, study_topics
    from upswell.settings import load_settings

    counts, chosen = _counts(topics), _methods(methods)
    key = intrusion_sheet and _key_of(intrusion_sheet)
    written = [("--out", out), ("--intrusion-sheet", intrusion_sheet), ("--intrusion-sheet", key)]
    studying.check_destinations(state, [posts, config], written)
    if intrusion_sheet and intrusion_sheet.exists():
        raise InputError(f"{intrusion_sheet} exists, and may hold answers. Name a new file.")
    published = None
    if posts:
        settings = load_settings(config)
        mapping = with_flags(settings.files.posts, posts_map, [labels] if labels else [], day_first)
        sample = samples.from_file(posts, mapping, settings, limit, seed, output.tell)
    else:
        studying.refuse_mapping(posts_map)
        with opened(state, config) as (store, settings):
            sample = samples.from_store(store, str(state), limit)
            sample.require(LEAST_POSTS)
            published = subjects.published(store, str(state))
    plan = Plan(chosen, counts, labels, pool, settings.topics.count, seed)
    with studying.progress() as progress:
        result = study_topics(sample, plan, published, progress)

    if format == "json":
        first = result.held_out_from
        split = {
            "split": "time" if first else "random",
            "held_out_from": first and first.isoformat(),
        }
        output.show_json(asdict(result) | split)
    else:
        studying.show_sections(sections.lead(result), sections.sections(result, page=False))
    if out:
        page = sections.sections(result, page=True)
        studying.save_page(out, sections.TITLE, sections.lead(result), page)
    if intrusion_sheet:
        _write_sheet(result, intrusion_sheet, seed)


def intrusion(
    sheets: Annotated[list[Path], typer.Argument(help="Filled-in sheets, one for each person.")],
    key: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The key, if it is not beside the first sheet."),
    ] = None,
    format: TableOrJson = "table",
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """Score the word-intrusion sheets that `upswell evaluate --intrusion-sheet` wrote."""
    studying.require_extra()
    from upswell.analysis.scorecard.intrusion import CHANCE, score
    from upswell.analysis.wording import interval, percent

    if not key and not _key_of(sheets[0]).exists():
        raise InputError(f"There is no key at {_key_of(sheets[0])}. Name it with --key.")
    results = score(sheets, key or _key_of(sheets[0]))
    if format == "json":
        output.show_json({"chance": CHANCE, "models": list(map(asdict, results))})
        return
    rows = [[r.name, r.answers, percent(r.precision), interval(r.low, r.high)] for r in results]
    output.show_table("", ["Model", "Answers", "Intruder found", "95% interval"], rows)
    output.say(f"Guessing finds the intruder {CHANCE:.0%} of the time.")


def _key_of(sheet: Path) -> Path:
    return sheet.parent / f"{sheet.stem}.key.csv"


def _write_sheet(result: "Scorecard", path: Path, seed: int) -> None:
    from upswell.analysis.scorecard.intrusion import questions
    from upswell.report.page import write_private

    sheet, key = questions(result.models, result.recommendation.topics, seed)
    for rows, file in ((key, _key_of(path)), (sheet, path)):
        write_private(file, output.spreadsheet_safe(rows).write_csv(include_bom=True))
    output.tell(
        f"Wrote {sheet.height} questions to {path}. Ask people to put the odd word out under "
        f"`answer`, keep {_key_of(path)} from them, then run: upswell intrusion {path}"
    )


def _listed(values: list[str] | None) -> list[str]:
    return " ".join(values or ()).lower().replace(",", " ").split()


def _counts(values: list[str] | None) -> list[int]:
    from upswell.analysis.scorecard.study import MOST_ASKED

    allowed = {str(count): count for count in range(2, MOST_ASKED + 1)}
    if wrong := [value for value in _listed(values) if value not in allowed]:
        raise InputError(f"--topics: {wrong[0]!r} is no count from 2 to {MOST_ASKED}. Write 20,40.")
    return [allowed[value] for value in _listed(values)]


def _methods(values: list[str] | None) -> list[str]:
    from upswell.analysis.scorecard.methods import METHODS

    if wrong := [value for value in _listed(values) if value not in METHODS]:
        raise InputError(f"--methods: there is no {wrong[0]!r}. Choose from: {', '.join(METHODS)}.")
    return _listed(values) or list(METHODS)
