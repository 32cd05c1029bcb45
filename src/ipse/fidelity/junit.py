"""Runs as JUnit XML. A case fails only where the command's exit code would."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ipse.fidelity import summary
from ipse.fidelity.aggregate import Json
from ipse.fidelity.findings import Classification
from ipse.fidelity.results import Run

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def render(runs: Sequence[Run], required: Classification) -> str:
    suites = Element("testsuites", name="ipse fidelity")
    for run in runs:
        name = f"{run.results[0]['agent']['name']} on {run.title}"
        suite = SubElement(suites, "testsuite", name=name, time=str(run.about["seconds"]))
        for result in run.results:
            place = f"turn {result['probe']['turnNumber']}, repeat {result['metadata']['repeat']}"
            case = SubElement(suite, "testcase", classname=name, name=place)
            message = f"{result['classification']}, where {required} is required"
            if run.about["baseline"]:
                SubElement(case, "skipped", message=f"{result['classification']}; for comparison")
            elif not summary.passes(result["classification"], required):
                SubElement(case, "failure", message=message).text = _details(result)
            SubElement(case, "system-out").text = _details(result)
    return _document(suites)


def render_error(message: str) -> str:
    """The file for a run that failed, so that CI reads neither an older one nor none."""
    suites = Element("testsuites", name="ipse fidelity")
    suite = SubElement(suites, "testsuite", name="ipse fidelity")
    case = SubElement(suite, "testcase", classname="ipse fidelity", name="measurement")
    SubElement(case, "error", message=message)
    return _document(suites)


def _details(result: Json) -> str:
    lines = [
        f"{probe['principle']}: {summary.OUTCOMES[probe['outcome']]}"
        for probe in result["metadata"]["probes"]
    ]
    lines += [
        f"{each['indicatorName']} {each['score']:.2f}: {each['assessment']}"
        for category in result["categories"].values()
        for each in category["indicators"]
    ]
    return "\n".join(lines)


def _document(suites: Element) -> str:
    counted = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for element in (suites, *suites):
        for attribute, tag in counted.items():
            element.set(attribute, str(len(list(element.iter(tag)))))
    indent(suites)
    text = _NOT_XML.sub("", tostring(suites, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'
