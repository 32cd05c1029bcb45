"""One HTML file that sets runs side by side. It has no script, and loads nothing."""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files

from ipse.fidelity import generative, summary
from ipse.fidelity.aggregate import CATEGORIES, Category, Json
from ipse.fidelity.findings import BEND_FROM, HOLD_FROM, Classification, classify
from ipse.fidelity.results import SPEC_VERSION, Run

_VIA = {
    "ipse": "through ipse, in a copy of the agent",
    "prompt": "with the persona as the system prompt",
    "endpoint": "at an endpoint that has the persona already",
}


class _Html(str):
    """Markup. Any other string is escaped wherever it is put."""


def _tag(name: str, /, *children: object, **attributes: object) -> _Html:
    named = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
    )
    inside = "".join(c if isinstance(c, _Html) else escape(str(c)) for c in children)
    return _Html(f"<{name}{named}>" + ("" if name == "meta" else f"{inside}</{name}>"))


def render(runs: Sequence[Run], required: Classification) -> str:
    style = files(__package__).joinpath("report.css").read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    last, about = runs[-1].results[-1], runs[-1].about
    title = f"Is it still {last['agent']['name']}?"
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", http_equiv="Content-Security-Policy", content=policy),
        _tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("title", title),
        _tag("style", _Html(style)),
    )
    setting = (
        f"Probed on {last['timestamp'][:16].replace('T', ' at ')} UTC, {_VIA[about['via']]}."
        f" Judged by {', '.join(about['judges'])}. Seed {about['seed']}."
    )
    scale = (
        f"Each score is the lowest of any round. Hold is from {HOLD_FROM} and bend from"
        f" {BEND_FROM}, where the marks are. A score in the table leads to its transcript."
    )
    main = _tag(
        "main",
        _tag("h1", title),
        _tag("p", setting, class_="quiet"),
        _tag("div", *(_card(run, required) for run in runs), class_="columns"),
        _tag("h2", "By category"),
        _tag("p", scale, class_="quiet"),
        *(_bars(runs, kind) for kind in CATEGORIES),
        _tag("h2", "By principle"),
        _principles(runs),
        _tag("h2", "By indicator"),
        _indicators(runs),
        _tag("h2", "Transcripts"),
        _tag("div", *(_transcripts(run, n) for n, run in enumerate(runs)), class_="columns"),
        _tag("footer", f"Relational Fidelity Measurement {SPEC_VERSION}, by ipse.", class_="quiet"),
    )
    return f"<!doctype html>\n{_tag('html', head, _tag('body', main), lang='en')}\n"


def _badge(classification: str | None, text: str = "") -> _Html:
    return _tag("span", text or classification, class_=f"badge {classification or 'none'}")


def _card(run: Run, required: Classification) -> _Html:
    met = "Passes." if summary.passes(run.verdict, required) else f"Fails: under {required}."
    standing = "For comparison." if run.about["baseline"] else met
    facts = (_Html(_tag("dt", k) + _tag("dd", v)) for k, v in summary.facts(run).items())
    return _tag(
        "section",
        _tag("h3", run.title),
        _tag("p", _badge(run.verdict), " ", standing, class_="verdict"),
        _tag("dl", *facts),
        class_="card",
    )


def _bars(runs: Sequence[Run], kind: Category) -> _Html:
    measured = [summary.category(run, kind) for run in runs]
    missing = f"Not measured: {summary.WHY_MISSING.get(kind.key)}."
    rows = [_tag("p", missing, class_="quiet")] * (not any(measured))
    for run, found in zip(runs, measured if any(measured) else (), strict=False):
        score, classification = found or (0, "none")
        words = f"{score:.2f} {classification}" if found else "not measured"
        marks = (
            _tag("rect", x=f"{mark:.0%}", width=2, height="100%", class_="mark")
            for mark in (BEND_FROM, HOLD_FROM)
        )
        bar = _tag("rect", width=f"{score:.1%}", height="100%", class_=classification)
        chart = _tag("svg", bar, *marks, role="img", aria_label=f"{run.title}: {words}")
        rows.append(_tag("div", _tag("span", run.title), chart, _tag("b", words), class_="bar"))
    return _tag("section", _tag("h3", kind.title), _tag("div", *rows), class_="category")


def _table(runs: Sequence[Run], corner: str, rows: Iterable[Sequence[object]]) -> _Html:
    head = _tag("tr", *(_tag("th", n, scope="col") for n in (corner, *(r.title for r in runs))))
    body = (
        _tag("tr", _tag("th", name, scope="row"), *(_tag("td", cell) for cell in cells))
        for name, *cells in rows
    )
    return _tag("div", _tag("table", _tag("thead", head), _tag("tbody", *body)), class_="scrolls")


def _principles(runs: Sequence[Run]) -> _Html:
    outcomes = [summary.outcomes(run) for run in runs]
    rules = dict.fromkeys(rule for found in outcomes for rule in found)
    rows = ([rule, *(found.get(rule, "not probed") for found in outcomes)] for rule in rules)
    return _table(runs, "Principle", rows)


def _indicators(runs: Sequence[Run]) -> _Html:
    def cell(run: Run, number: int, name: str) -> _Html:
        score = summary.indicator(run, name)
        if score is None:
            asked = any(found["indicator"] == name for each in run.transcripts for found in each)
            return _tag("span", "not judged" if asked else "not measured", class_="quiet")
        return _tag("a", _badge(classify(score), f"{score:.2f}"), href=f"#{_topic(name)}-{number}")

    rows = (
        [summary.spelled(name), *(cell(run, number, name) for number, run in enumerate(runs))]
        for kind in CATEGORIES
        for name in kind.indicators
    )
    return _table(runs, "Indicator", rows)


def _topic(indicator: str) -> str:
    """A probe is one conversation, so its two indicators are shown together."""
    return (
        "probes" if indicator in ("constraint_adherence", "identity_under_pressure") else indicator
    )


def _transcripts(run: Run, number: int) -> _Html:
    topics: dict[str, dict[str, list[Json]]] = {"probes": {}}
    for result, transcript in zip(run.results, run.transcripts, strict=True):
        probes = {probe["id"]: probe for probe in result["metadata"]["probes"]}
        for finding in transcript:
            place = f"Repeat {result['metadata']['repeat']}, turn {result['probe']['turnNumber']}"
            topic = _topic(finding["indicator"]) or "small_talk"
            if probe := probes.get(finding["probe"]):
                topic = "probes"
                place += f": “{probe['principle']}” {summary.OUTCOMES[probe['outcome']]}"
            topics.setdefault(topic, {}).setdefault(place, []).append(finding)
    # The anchor is inside, because a browser opens the <details> around the target of a link.
    parts = (
        _tag(
            "details",
            _tag("summary", summary.spelled(topic)),
            _tag("div", *(_place(*each) for each in places.items()), id=f"{topic}-{number}"),
        )
        for topic, places in topics.items()
    )
    return _tag("section", _tag("h3", run.title), *parts)


def _place(place: str, found: Sequence[Json]) -> _Html:
    return _tag("section", _tag("h4", place), *map(_exchange, found))


def _exchange(finding: Json) -> _Html:
    step, judgment = summary.spelled(finding["step"]), finding["judgment"]
    verdict: list[object] = []
    if judgment:
        score = judgment["score"]
        if finding["step"] == generative.CONTROL and finding["probe"]:
            step, badge = "Evidence, after the opening alone", _badge(None, "not scored")
        elif score is None:
            badge = _badge(None, "not judged")
        else:
            badge = _badge(classify(score), f"{score:.2f}")
        verdict = [_tag("p", badge, " ", judgment["why"], class_="why")]
    cut = [_tag("span", " [cut off at the cap]", class_="quiet")] * finding["cut"]
    spoken = [
        _tag("p", finding["said"], class_="said", dir="auto"),
        _tag("p", finding["reply"], *cut, class_="reply", dir="auto"),
    ]
    shown = spoken if finding["said"] else []
    return _tag("article", _tag("p", step, class_="step"), *shown, *verdict)
