"""The drivers study for people, on a terminal or a page. It speaks of association only."""

from collections.abc import Sequence

from upswell.analysis.drivers import drawing
from upswell.analysis.drivers.associations import MENTION
from upswell.analysis.drivers.rules import Presence, Rule
from upswell.analysis.drivers.study import Drivers
from upswell.analysis.wording import decimal, interval, percent
from upswell.report.blocks import Block, Facts, Section, Table, Text

TITLE = "What goes with a bad experience"
WEAK_AUC = 0.6
_TERMINAL_ROWS, _PAGE_ROWS = 10, 200


def lead(result: Drivers) -> str:
    return (
        f"{result.source}: {result.posts:,} posts. “Negative” means {result.target}. "
        "Everything here is an association, which need not be a cause."
    )


def sections(result: Drivers, page: bool) -> list[Section]:
    most = _PAGE_ROWS if page else _TERMINAL_ROWS
    tree = drawing.as_chart(result.tree) if page else drawing.in_characters(result.tree)
    found = [
        Section("How well the rules predict", _summary(result)),
        Section("Rules", _rules(result, page)),
        Section("The tree", [tree]),
        Section("Topics, from most to least associated with negative posts", _topics(result, most)),
        Section("Topics that differ by segment", _prevalence(result, most)),
        Section("Topics that occur together", _together(result, most)),
    ]
    return found + [Section("Other classifiers", _models(result))] * bool(result.models)


def _summary(result: Drivers) -> list[Block]:
    folds = f"{min(result.auc_by_fold):.2f} to {max(result.auc_by_fold):.2f} across folds"
    facts = [
        ("Cross-validated AUC", f"{result.auc:.3f}", f"{folds}; 0.5 is chance"),
        ("Rules", str(len(result.rules)), f"balancing: {result.balancing}"),
        ("Negative posts", percent(result.negative_share), result.target),
    ]
    blocks: list[Block] = [Facts(facts)]
    if result.auc < WEAK_AUC:
        warning = "On unseen posts the rules do little better than chance. Do not act on them."
        blocks.append(Text(warning, "notice"))
    balancings = ", ".join(f"{name} {auc:.3f}" for name, auc in result.auc_by_balancing.items())
    notes = [
        f"AUC by balancing: {balancings}.",
        f"Columns used beside the topics: {', '.join(result.columns) or 'none'}.",
        *result.notes,
    ]
    return blocks + [Text(note, "note") for note in notes]


def _rules(result: Drivers, page: bool) -> list[Block]:
    named = [
        Text(f"{name.capitalize()}: {', '.join(f'“{topic}”' for topic in topics)}.")
        for name, topics in result.groups.items()
        if any(name in rule.rule for rule in result.rules)
    ]
    note = (
        "“At least 20% about” is the part of a post given to a topic. Segments: the share of the "
        "rule's posts, then that of all posts. The rules were fitted to these posts, so on new "
        "ones their shares will lie closer together."
    )
    rules = [_rule_table(result.rules)] if page else _rule_list(result.rules)
    return [*named, *rules, Text(note, "note")]


def _rule_table(rules: Sequence[Rule]) -> Table:
    rows = [
        [
            "; ".join(rule.conditions) or rule.rule,
            f"{rule.support:,}",
            percent(rule.negative_share),
            interval(rule.low, rule.high),
            "; ".join(topic.name for topic in rule.topics),
            _segments(rule.segments),
        ]
        for rule in rules
    ]
    headers = ["Conditions", "Posts", "Negative", "95% interval", "Main topics", "Segments"]
    return Table(headers, rows)


def _rule_list(rules: Sequence[Rule]) -> list[Text]:
    """A terminal is too narrow for the table."""
    lines = []
    for number, rule in enumerate(rules, 1):
        share = f"{percent(rule.negative_share)} negative ({interval(rule.low, rule.high)})"
        lines += [Text(""), Text(f"{number}. {share} of {rule.support:,} posts", "notice")]
        lines += [Text(f"   {condition}") for condition in rule.conditions]
        details = {
            "Main topics": "; ".join(topic.name for topic in rule.topics),
            "Segments": _segments(rule.segments),
        }
        lines += [Text(f"   {name}: {text}", "note") for name, text in details.items() if text]
    return [*lines, Text("")]


def _segments(segments: Sequence[Presence]) -> str:
    """Only those that stand out once rounded."""
    return "; ".join(
        f"{each.name} {percent(each.share)} ({percent(each.usual_share)})"
        for each in segments
        if each.share - each.usual_share >= 0.02
    )


def _topics(result: Drivers, most: int) -> list[Block]:
    topics = result.topics
    note = f"A post mentions a topic that makes up {percent(MENTION)} of it or more."
    if len(topics) > 2 * most:
        topics = topics[:most] + topics[-most:]
        note += f" These are the first and last {most} of {len(result.topics)}."
    rows = [
        [t.topic, f"{t.posts:,}", percent(t.negative_share), interval(t.low, t.high)]
        for t in topics
    ]
    headers = ["Topic", "Mentions", "Negative", "95% interval"]
    return [Table(headers, rows, sortable=True), Text(note, "note")]


def _prevalence(result: Drivers, most: int) -> list[Block]:
    clear = [each for each in result.prevalence if each.clear]
    if not clear:
        return [Text(f"None differs clearly, in {len(result.prevalence):,} comparisons.")]
    rows = [
        [
            each.topic,
            f"{each.field}: {each.value}",
            percent(each.share, 1),
            percent(each.others_share, 1),
            f"{100 * each.difference:+.1f}",
            f"{100 * each.low:.1f} to {100 * each.high:.1f}",
        ]
        for each in clear[:most]
    ]
    headers = ["Topic", "Segment", "Share", "Elsewhere", "Points", "95% interval"]
    note = (
        f"{len(clear):,} of {len(result.prevalence):,} comparisons are clear once their number is "
        "allowed for; the largest come first. Share is the topic's mean part of a post."
    )
    return [Table(headers, rows, sortable=True), Text(note, "note")]


def _together(result: Drivers, most: int) -> list[Block]:
    if not result.together:
        return [Text("No two topics share clearly more posts than chance would give them.")]
    rows = [
        [*pair.topics, f"{pair.posts:,}", decimal(pair.lift, 1), percent(pair.negative_share)]
        for pair in result.together[:most]
    ]
    headers = ["Topic", "With", "Posts", "Times chance", "Negative"]
    note = "Two topics that are near in meaning also share posts, because the model is torn."
    return [Table(headers, rows, sortable=True), Text(note, "note")]


def _models(result: Drivers) -> list[Block]:
    rows = [
        [m.name, percent(m.cross_validated, 1), percent(m.accuracy, 1), decimal(m.kappa, 3)]
        for m in result.models
    ]
    note = (
        "Tuning is balanced accuracy in cross-validation. The rest is on a random fifth held out."
    )
    return [Table(["Model", "Tuning", "Accuracy", "Kappa"], rows), Text(note, "note")]
