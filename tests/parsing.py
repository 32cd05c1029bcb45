"""Reading a persona from one text, for the tests of that."""

from ipse.persona import parse


def read(text):
    return parse({"SOUL.md": text.encode()})


def rules(text):
    return [rule.rule for rule in read(text).persona.hard_rules]


def sent(document):
    return "\n\n".join(section.text for section in document.sections)
