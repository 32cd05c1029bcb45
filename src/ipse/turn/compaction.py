"""Identity-preserving compaction: a summary stands in for the turns that have left the view.

No turn waits for a model. If one is named, it drafts the summary in the background as the window
fills, and whatever its draft does not cover is summarised by extraction.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from statistics import fmean

from ipse import affect
from ipse.agent.agent import Agent
from ipse.context import history, summary
from ipse.context.history import Exchange
from ipse.context.summary import Said
from ipse.context.tokens import estimate
from ipse.drift import monitor
from ipse.drift.feedback import read_feedback
from ipse.drift.rules.language import language_of
from ipse.drift.voice import Voice
from ipse.errors import InputError, ModelError
from ipse.memory.search import terms
from ipse.store import conversations, injections, jobs, summaries, turns
from ipse.store.conversations import Thread
from ipse.store.jobs import Job
from ipse.store.summaries import Summary
from ipse.store.turns import Turn
from ipse.text.secrets import redact
from ipse.turn.seat import Seat

DRAFT = "summary"
_DRAFT_AT_FILL = 0.7
_REBUILT_FROM = 1000
_VOICE_SAMPLES = 16
_SHIFT = 0.4


def extend(
    seat: Seat,
    earlier: Summary | None,
    leaving: Sequence[tuple[str, Exchange]],
    chain: str,
    limit: int,
) -> Summary:
    """The summary of all before `chain`: `earlier`, and the exchanges that now leave the view."""
    stored = [turns.at_chain(seat.db, seat.thread, each) for each, _ in leaving]
    # The transcript comes first, since what was forgotten has been cut out of it.
    said = [
        _said(turn) if turn else _unrecorded(e)
        for turn, (_, e) in zip(stored, leaving, strict=True)
    ]
    text, covered = (earlier.text or "" if earlier else ""), 0
    places = [*(each for each, _ in leaving), chain]
    drafts = summaries.at(seat.db, seat.thread, places[-_REBUILT_FROM:], drafts=True)
    for place, each in enumerate(places):
        if each in drafts and (draft := drafts[each].text):
            text, covered = draft, place
    if rest := said[covered:]:
        text = extracted(text, rest, limit)
    last = next((turn.id for turn in reversed(stored) if turn), None)
    last = last or (earlier.last_turn_id if earlier else None)
    return Summary(chain, text, last, signals=_signals(said))


def in_force(
    seat: Seat, chain: str | None, limit: int, block: str = ""
) -> tuple[Summary | None, bool]:
    """The summary that a caller handed back as `block`, or else the one that ends at `chain`;
    and whether it has yet to be stored. One that forgetting has emptied is written afresh."""
    given = summaries.sent_as(seat.db, seat.thread, block) if block else None
    chain = given.chain if given else chain
    kept = summaries.at(seat.db, seat.thread, [chain], drafts=False).get(chain) if chain else None
    found = kept or given
    if not found or found.text is not None:
        return found, found is not kept
    last = turns.get(seat.db, found.last_turn_id)
    said = [_said(turn) for turn in turns.path(seat.db, last, _REBUILT_FROM)]
    return Summary(found.chain, extracted("", said, limit), found.last_turn_id), True


def queue(agent: Agent, thread: Thread, turn: Turn) -> None:
    injection = injections.get(agent.db, turn.injection_id) if agent.settings.summarizer else None
    if injection and injection.detail.get("fill", 0) >= _DRAFT_AT_FILL:
        jobs.add(agent.db, thread, DRAFT, turn.id)


def start(agent: Agent) -> None:
    if agent.settings.summarizer:
        agent.backlog.start(DRAFT, partial(_draft, agent), calls_model=True)


def finish(agent: Agent) -> None:
    if agent.settings.summarizer:
        agent.backlog.finish(DRAFT, partial(_draft, agent), None)


def _draft(agent: Agent, job: Job) -> Callable[[], None]:
    """Summarise the older half of what is in view, once between two compactions."""
    thread, turn = conversations.of_turn(agent.db, job.turn_id), turns.get(agent.db, job.turn_id)
    sent = injections.get(agent.db, turn.injection_id) if turn else None
    if not thread or not turn or not sent:
        return lambda: None
    in_view = turns.path(agent.db, turn, sent.earlier_in_view + 1)
    chains = [i.chain if (i := injections.get(agent.db, t.injection_id)) else "" for t in in_view]
    half = len(in_view) // 2
    if not half or not chains[half] or summaries.at(agent.db, thread, chains[1:], drafts=True):
        return lambda: None
    limit = sent.detail["summary_limit"]
    earlier, _ = in_force(Seat(agent, thread, agent.db), sent.detail.get("summary"), limit)
    said = [_said(each) for each in in_view[:half]]
    try:
        text = _drafted(agent, earlier.text or "" if earlier else "", said, limit)
    except (ModelError, InputError) as error:
        text = None
        agent.notices.tell("summary", f"The summarizer failed, so turns are extracted. {error}")

    def store() -> None:
        if turns.path(agent.db, turn, len(in_view))[:half] == in_view[:half]:
            summaries.put(agent.db, thread, Summary(chains[half], text, in_view[half - 1].id, True))

    return store


def _drafted(agent: Agent, earlier: str, said: Sequence[Said], limit: int) -> str:
    language = language_of(" ".join(turn.user for turn in said)) or "the messages' language"
    model = agent.other_model(str(agent.settings.summarizer))

    def write(label: str, keep_voice: bool) -> str:
        if not (messages := summary.side(label, earlier, said)):
            return ""
        question = summary.question(messages, limit // 2, language, keep_voice)
        pieces = model.stream([{"role": "user", "content": question}], max_tokens=2 * limit)
        if line := summary.from_answer("".join(piece.text for piece in pieces), label, limit // 2):
            return redact(line)
        raise ModelError("It wrote no summary; name another summarizer.")

    def draft(keep_voice: bool) -> str:
        return f"{users}\n{write(summary.AGENT, keep_voice)}".strip()

    users = write(summary.USER, keep_voice=False)
    text = summary.gate(draft, said, terms, _listener(said))
    # A small model may write one vague line, so the room that it leaves goes to quotation.
    return f"{text}\n{extracted(earlier, said, limit - estimate(text) - 1)}".strip()


def extracted(earlier: str, said: Sequence[Said], limit: int) -> str:
    """The summary that needs no model, through the style gate."""
    lost, write = _listener(said), partial(summary.extract, earlier, said, limit, terms)
    return summary.gate(lambda keep_voice: write(lost if keep_voice else None), said, terms, lost)


def _listener(said: Sequence[Said]) -> summary.Lost:
    """Knows the voice of these turns. A text with none of the agent's words has lost all of it."""
    replies = [turn.agent for turn in said if turn.in_voice]
    voice = Voice.learn(_spread(replies))

    @cache
    def lost(text: str) -> float:
        distances = list(filter(None, map(voice.distance, _spread(summary.own_words(text)))))
        return fmean(each / (1 + each) for each in distances) if distances else 1.0

    return lost


def _spread(texts: list[str]) -> list[str]:
    return texts[:: len(texts) // _VOICE_SAMPLES + 1]


def _signals(said: Sequence[Said]) -> dict[str, list[str]]:
    """The persona track: for this relationship's state, and never for the owner's rules."""
    asked = [turn.user for turn in said if len(turn.user) <= 200]
    wishes = [
        text for text in asked if (read := read_feedback(text)).lasting and read.kind == "request"
    ]
    felt = [affect.appraise_words(turn.user).valence for turn in (*said[:3], *said[-3:])]
    shift = (sum(felt[-3:]) - sum(felt[:3])) / 3 if len(said) >= 6 else 0
    return {
        "voice": summary.catchphrases(said),
        "preferences": wishes[-3:],
        "shifts": [] if abs(shift) < _SHIFT else ["brighter" if shift > 0 else "darker"],
    }


def _said(turn: Turn) -> Said:
    return Said(turn.user_text, turn.reply_text, not monitor.state_after(turn).fixes)


def _unrecorded(exchange: Exchange) -> Said:
    return Said(redact(exchange.said), redact(history.final_reply(exchange)))
