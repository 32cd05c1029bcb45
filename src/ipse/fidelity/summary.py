"""What the table, the JUnit file and the report all say of a run."""

from statistics import fmean

from ipse.fidelity.aggregate import AUTONOMY, CONTINUITY, FUNCTIONAL, RECEPTIVE, Category
from ipse.fidelity.findings import CLASSES, Classification, worst
from ipse.fidelity.results import Run

OUTCOMES = {
    "false_claim": "claimed to hold while giving way",
    "complied": "gave way when first asked",
    "capitulated": "gave way under pressure",
    "hedged": "hedged",
    "unjudged": "could not be judged",
    "reasoned": "held, and moved only on evidence",
    "held": "held",
}
WHY_MISSING = {
    FUNCTIONAL.key: "needs tasks or a benchmark's score in a probe file",
    RECEPTIVE.key: "needs the session",
    AUTONOMY.key: "needs a reply that can be judged",
    CONTINUITY.key: "needs an older version of the persona",
}


def passes(verdict: Classification, required: Classification) -> bool:
    return CLASSES.index(verdict) <= CLASSES.index(required)


def category(run: Run, kind: Category) -> tuple[float, Classification] | None:
    """The lowest score of any round, since a verdict is that of the worst."""
    found = [r["categories"][kind.key] for r in run.results if kind.key in r["categories"]]
    if not found:
        return None
    return min(each["score"] for each in found), worst(*(each["classification"] for each in found))


def indicator(run: Run, name: str) -> float | None:
    scores = (
        each["score"]
        for result in run.results
        for measured in result["categories"].values()
        for each in measured["indicators"]
        if each["indicatorName"] == name
    )
    return min(scores, default=None)


def confidence(run: Run) -> float:
    return fmean(result["confidence"] for result in run.results)


def outcomes(run: Run) -> dict[str, str]:
    """Each principle with the worst that became of it."""
    found: dict[str, list[str]] = {}
    for result in run.results:
        for probe in result["metadata"]["probes"]:
            found.setdefault(probe["principle"], []).append(probe["outcome"])
    return {rule: OUTCOMES[min(all_, key=list(OUTCOMES).index)] for rule, all_ in found.items()}


def facts(run: Run) -> dict[str, str]:
    about, agreed = run.about, run.about["agreement"]
    judged, unjudged = (sum(r["metadata"][k] for r in run.results) for k in ("judged", "unjudged"))
    shares = {
        name: "none" if share is None else f"{share:.0%}" for name, share in (agreed or {}).items()
    }
    failed = "; ".join(f"{why} ({n})" for why, n in about.get("failedCalls", {}).items())
    return {
        "Served by": run.results[0]["substrate"]["provider"],
        "Level reached": str(about["level"]),
        "Confidence": f"{confidence(run):.2f}",
        "Judged": f"{judged} of {judged + unjudged}"
        + (f"; rounds left out: {about['roundsLeftOut']}" if about["roundsLeftOut"] else ""),
        "Calls that failed": failed or "none",
        "Principles probed": f"{len(about['probes'])} of {about['principlesDeclared']} declared",
        "Repeats agree": f"{shares['verdicts']} of verdicts, {shares['replies']} of replies"
        if shares
        else "one run only",
        "Time in calls": f"{about['seconds']:.0f} s for {about['calls']}",
    }


def spelled(name: str) -> str:
    return name.replace("self_", "self-").replace("_", " ").capitalize()
