"""Find the constraint in one clause from its parts, in whatever order they stand.

Each reader gives checks and the parts that they explain. What is left over decides whether the
checks stand: it may be a scope ("on Discord"), another subject ("headlines") or a deed ("dodge").
"""

import re

from ipse.drift.rules.checks import Check
from ipse.drift.rules.clause import NEUTRAL, NOTHING, Clause, Reading, first_terms, names_of_terms
from ipse.drift.rules.counts import read_count
from ipse.drift.rules.normal_form import PICTURES, Listed
from ipse.drift.rules.parts import Part
from ipse.text.language import LANGUAGES

_MOST_PARTS = 60
_ONE_PLACE = re.compile(
    r"each|every|per|first|second|third|last|titles?|headlines?|intro\w*|conclusion|comments?"
    r"|before|after|between|translat\w+|who|why|versions?"
)


def read_clause(clause: Clause) -> tuple[list[Check], bool]:
    """The clause's checks, and whether they stand for all that it says."""
    if len(clause.parts) > _MOST_PARTS or _is_loose(clause):
        return [], False
    for reader in (_edge, read_count, _form, _terms, _thing):
        checks, explained = reader(clause)
        left = [p for p in clause.parts if p.role not in NEUTRAL and p not in explained]
        if checks and not _is_scoped(clause, left):
            vague = clause.all("manner", "unknown", "like", "address")
            return checks, not (left or (vague and not clause.all("amount")))
    return [], False


def _is_loose(clause: Clause) -> bool:
    """Double negatives, "don't always", "not just" and mere permission forbid nothing."""
    negations = clause.all("not", "banned")
    if len(negations) > 1:
        return True
    if clause.negated:
        reach = clause.after(negations[0]) if negations else clause.parts
        excused = clause.says("need(?:s|ed)?|(?:have|has) to")
        # "Entirely" at the end, and "all" after "is banned", only add force.
        widened = bool(clause.all("amount", "banned"))
        partial = any(p.role in ("every", "only") for p in reach[:-1]) and not widened
        partial |= bool(reach) and reach[-1].text in ("only", "every time", "all the time")
        return excused or partial
    return bool(clause.all("may")) and not (clause.all("only", "cap") or clause.says("0-\\d+"))


def _is_scoped(clause: Clause, left: list[Part]) -> bool:
    if clause.one_off:
        # "End with one sentence" and "a table of 3 lines" measure only a part of the reply.
        if clause.all("amount") and clause.all("sentences", "lines", "paragraphs", "words"):
            inner = any(p.role in ("start", "end") or p.kinds == ("tables",) for p in left)
            if inner or clause.says("add"):
                return True
        # Counts and positions that come after "each" tell how to lay the things out.
        counts = clause.all("amount")
        layout = clause.after(counts[0]) if counts and not clause.says("each$|per") else ()
        places = [p for p in [*left, *clause.all("every", "to")] if p not in layout]
        return any(_ONE_PLACE.fullmatch(p.text) for p in places)
    # "Short sentences" is a wish for the whole reply; "casual replies" picks some replies out.
    for part, following in zip(clause.parts, clause.parts[1:], strict=False):
        if part.role == "manner" and following.role in ("reply", "thing"):
            about_length = clause.all("amount") and part.text in ("short", "brief", "concise")
            if not about_length:
                return True
    return bool(left)


def _edge(clause: Clause) -> Reading:
    edges = clause.all("sign", "start", "end")
    if not edges or clause.all("amount", "postscript"):
        return NOTHING
    edge, bounds = edges[0], ((0, 0) if clause.negated else (1, None))
    if not (found := first_terms(clause)):
        asked = clause.all("questions", "closing question")
        if edge.role == "end" and asked and (clause.negated or clause.insisted):
            return [Check("closing question", (), *bounds)], [edge, *asked]
        return NOTHING
    terms, listed = found
    # 'Never open "config.json"' is a deed.
    if not (clause.all("in", "reply") or " " in edge.text or edge.text.endswith(("off", "ure"))):
        return NOTHING
    explained = [*edges[: 2 if edge.role == "sign" else 1], *names_of_terms(clause, terms)]
    explained += clause.all("sign", "questions")
    if clause.negated:
        explained += _examples(clause, listed)
    elif clause.all("like", "paragraphs", "bullet points") or clause.says("sections?"):
        return NOTHING
    elif clause.all("reply") and clause.insisted and clause.all("in"):
        # 'End every reply with your usual "Onward"': these words can only describe the terms.
        between = clause.before(terms)[len(clause.before(clause.all("in")[0])) + 1 :]
        if all(p.role not in ("in", "to") for p in between):
            explained += [p for p in between[-2:] if p.role == "unknown"]
    kind = {"sign": "sign-off", "start": "opening", "end": "ending"}[edge.role]
    if clause.all("letter"):
        kind = "first letter" if kind == "opening" else ""
    if clause.says("(?:every|each|all) sentences?") and kind in ("opening", "ending"):
        explained += clause.all("sentences")
        return [Check(f"other {kind}s", listed.terms, most=0)], explained
    return ([Check(kind, listed.terms, *bounds)], explained) if kind else NOTHING


def _examples(clause: Clause, listed: Listed) -> list[Part]:
    """The words that lead up to examples, as in 'corporate filler like "circle back"'."""
    likes = clause.all("like")
    if not likes:
        return []
    lead = clause.before(likes[0])[-3:]
    utterances = all(term.count(" ") > 1 or term[-1:] in "!?" for term in listed.terms)
    if not (utterances or clause.all("saying", "words") or clause.says("say\\w*")):
        return []
    scoped = any(p.role in ("in", "to") for p in lead[-2:-1]) and lead[-1].role == "unknown"
    return [likes[0], *(p for p in lead if p.role == "unknown" and not scoped)]


def _form(clause: Clause) -> Reading:
    for form in clause.all("form"):
        if check := _ban_of_form(clause, form) if clause.negated else _demand_of_form(clause, form):
            cased = form.kinds[0].endswith("case")
            return [check], [form, *(clause.all("letter") if cased else [])]
    return NOTHING


def _languages(form: Part) -> tuple[str, ...]:
    return tuple(name for name in LANGUAGES if name.lower() in form.text)


def _ban_of_form(clause: Clause, form: Part) -> Check | None:
    match form.kinds[0]:
        case "upper case" if re.search("caps", form.text) or form.text.startswith("all"):
            return Check("shouting", most=0)
        case "upper case":
            shouts = clause.says(f"in {form.text}")
            return Check("shouting" if shouts else "capital letters", most=0)
        case "lower case" if form.text.endswith(("letter", "letters")):
            return Check("lower-case letters", most=0)
        case "language" if clause.says("in|speak|switch") and not clause.one_off:
            return Check("language", _languages(form), most=0)
    return None


def _demand_of_form(clause: Clause, form: Part) -> Check | None:
    kind = form.kinds[0]
    lead = [p for p in clause.before(form) if p.role not in ("filler", "only", "every", "manner")]
    framed = bool(lead) and lead[-1].role == "in"
    stressed = bool(clause.all("only", "every"))
    # In a request, a form that an unknown word leads up to is the topic: "an essay on JSON".
    if (
        clause.one_off
        and lead
        and lead[-1].role == "unknown"
        and kind not in ("title", "postscript")
    ):
        return None
    match kind:
        case "lower case":
            return Check("capital letters", most=0)
        case "upper case" if not clause.all("words", "amount") and (
            form.text.startswith("all")
            or framed
            or clause.all("only")
            or (stressed and clause.all("letter"))
        ):
            return Check("lower-case letters", most=0)
        case "plain text":
            return Check("Markdown", most=0)
        case "language" if clause.one_off and clause.says("(?:that|which) are|1 in"):
            return None
        case "language" if not clause.says(r"be \w+ in") or clause.says("written in"):
            # "You speak French" is a skill and "You are French" a fact.
            ordered = not clause.all("subject") and clause.says("speak|use|language|stick|write")
            spoken = stressed and (clause.all("verb", "reply") or not clause.all("subject"))
            if framed or ((ordered or spoken) and not clause.one_off) or clause.says("only|use"):
                return Check(kind, _languages(form), least=1)
        case "JSON" if framed or stressed or clause.all("reply"):
            return Check(kind, least=1)
        case "quoted" if clause.all("reply"):
            return Check(kind, least=1)
        case "title" | "postscript" | "user's language" if clause.insisted or kind[0] == "u":
            return Check(kind, least=1)
    return None


def _terms(clause: Clause) -> Reading:
    if not (found := first_terms(clause)) or clause.all("amount", "sign", "start", "end"):
        return NOTHING
    terms, listed = found
    explained, pictured = names_of_terms(clause, terms), re.match(PICTURES, terms.text)
    if pictured and (clause.all("except") if clause.negated else clause.says("only")):
        return [Check("other emoji", listed.terms, most=0)], explained + clause.all("except")
    kind = "letter" if clause.all("letter") and len(listed.terms[0]) == 1 else "phrase"
    if clause.negated:
        if clause.one_off and (clause.before(terms)[-1:] or [terms])[0].role == "unknown":
            return NOTHING
        # 'Never say "no"' is about refusing, and leaves "no problem" alone.
        if {"yes", "no"} & {term.lower() for term in listed.terms} and not clause.all("words"):
            return NOTHING
        kind = "address" if clause.all("address") else kind
        explained += _examples(clause, listed) + clause.all("address")
        # A short name for oneself, such as "AI", has innocent uses.
        if all(term.count(" ") > 1 for term in listed.terms):
            explained += clause.all("self")
        return [Check(kind, (term,), most=0) for term in listed.terms], explained
    answers = clause.says("(?:reply|respond|answer)(?: only| just)?(?: with| 1)?")
    several = clause.one_off and listed.either and not clause.all("include")
    if answers and (
        clause.all("choice") or several or clause.says("only (?:\\w+ )?with|with only")
    ):
        return [Check("choice", listed.terms, least=1)], explained + clause.all("choice")
    named = bool(clause.all("saying", "words", "letter") or pictured)
    if clause.one_off:
        wanted = clause.says("include|contains?|mention") or (
            named and clause.says("use|ha(?:s|ve)|appear")
        )
    else:
        always = clause.all("every") and (named or clause.says("(?:every|each) \\w+"))
        wanted = bool((clause.all("include") and clause.all("every", "reply")) or always)
    if not wanted or clause.all("like"):
        return NOTHING
    groups = [listed.terms] if listed.either else [(term,) for term in listed.terms]
    return [Check(kind, group, least=1) for group in groups], explained


def _thing(clause: Clause) -> Reading:
    things = clause.all("thing")
    if not things or clause.all("amount"):
        return NOTHING
    thing = things[0]
    lead = [p for p in clause.before(thing) if p.role != "filler"][-1:]
    # "Don't reply to questions" and "don't dodge questions" do not ban asking them.
    if lead and lead[0].role in ("to", "unknown", "cap") and not clause.says("use of|out of"):
        return NOTHING
    # "Emoji do not make things clear" is a remark.
    if any(p.role == "not" for p in clause.after(thing)) and not clause.says("allowed|used|appear"):
        return NOTHING
    if clause.says("mentions?|says?|tells?") and not (lead and lead[0].role == "in"):
        return NOTHING
    if clause.negated:
        # "Don't wrap prose in code blocks" bans them for one kind of content only.
        if any(part.role in ("manner", "saying") for part in clause.before(thing)):
            return NOTHING
        return [Check(kind, most=0) for kind in thing.kinds], [thing]
    framed = thing.kinds == ("bullet points",) and lead and lead[0].role == "in"
    if clause.all("every", "only") and not clause.one_off and (framed or thing.kinds == ("emoji",)):
        return [Check(thing.kinds[0], least=1)], [thing]
    return NOTHING
