"""Short, distinct, natural-sounding memories and questions, the same on every run."""

import random
from collections.abc import Iterator


def _options(text: str) -> list[str]:
    return [option.strip() for option in text.split(",")]


PEOPLE = _options(
    """Ana, Bram, Chidi, Dara, Emil, Farah, Gus, Hana, Ivo, Jun, Kofi, Lena, Mateo, Noor, Otto,
    Priya, Quinn, Rosa, Sven, Tariq, my sister, my brother, my mother, my father, my boss,
    my neighbour, my dentist, my landlord, an old friend, a colleague"""
)
PLACES = _options(
    """Lisbon, Oslo, Nairobi, Kyoto, Lima, Leeds, Quebec, Hanoi, Porto, Tallinn, the library,
    the market, the harbour, the office, the hospital, the gym, the allotment, the museum,
    the station, the old town, the mountains, the lake, the cafe, the school, the airport"""
)
DEEDS = _options(
    """baked rye bread, repaired a bicycle, planted tomatoes, watched a comedy, played chess,
    ran ten kilometres, adopted a kitten, painted a mural, argued about politics, sold a guitar,
    cooked a lentil curry, went kayaking, filed the tax return, learned to juggle, lost a wallet,
    signed a lease, heard a string quartet, photographed herons, knitted a scarf, bought a laptop,
    debugged a server, practised Spanish, tasted cheeses, climbed a cliff, missed a flight,
    planned a wedding, read poetry, built a bookshelf, saw a doctor, went dancing, picked apples,
    recorded a podcast, gave blood, studied for an exam, tried meditation, pitched a tent,
    threw a birthday party, interviewed for a job, brewed cider, spotted a comet"""
)
REMARKS = _options(
    """it rained the whole time, it cost more than expected, we could not stop laughing,
    I was exhausted afterwards, I would happily do it again, it took all afternoon,
    nothing went to plan, I felt proud, it reminded me of childhood, we got home very late,
    I was nervous at first, it was strangely calming, my back still aches, we nearly gave up,
    everyone was kind, it was freezing"""
)
STATEMENTS = (
    "I {deed} with {person} near {place}, and {remark}.",
    "On a visit to {place}, {person} and I {deed}; {remark}.",
    "When {person} came to {place} we {deed}, and {remark}.",
)
QUESTIONS = (
    "Who was with me when I {deed} near {place}?",
    "What did I do with {person} on the trip to {place}?",
    "Remind me how it went when {person} and I {deed}.",
    "What happened near {place} last month?",
)


def memories(count: int, seed: int = 0) -> list[str]:
    """A shorter list is the start of a longer one with the same seed."""
    return _distinct(STATEMENTS, count, seed)


def questions(count: int) -> list[str]:
    return _distinct(QUESTIONS, count, seed=1)


def _distinct(patterns: tuple[str, ...], count: int, seed: int) -> list[str]:
    texts: dict[str, None] = {}
    sentences = _sentences(patterns, random.Random(seed))
    while len(texts) < count:
        texts[next(sentences)] = None
    return list(texts)


def _sentences(patterns: tuple[str, ...], chance: random.Random) -> Iterator[str]:
    while True:
        yield chance.choice(patterns).format(
            deed=chance.choice(DEEDS),
            person=chance.choice(PEOPLE),
            place=chance.choice(PLACES),
            remark=chance.choice(REMARKS),
        )
