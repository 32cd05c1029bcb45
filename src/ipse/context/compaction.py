"""Identity-preserving compaction: a summary stands in for the turns that have left the view.

No turn waits for a model. What no draft of the summarizer covers is summarised by extraction.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from statistics import fmean

from ipse.context import history, summary
from ipse.context.history import Exchange
from ipse.context.summary import SummaryTurn
from ipse.speaker import Speaker
from ipse.store import summaries, turns
from ipse.store.conversations import Thread
from ipse.store.summaries import Summary
from ipse.store.transcripts import Transcripts
from ipse.store.turns import Turn
from ipse.text.secrets import redact

_REBUILT_FROM = 1000
_VOICE_SAMPLES = 16
_SHIFT = 0.4
_SIGNALS = 10


@dataclass(frozen=True)
class TextReaders:
    """The functions that compaction borrows from affect and drift, and its extractive summary.

    `voice_of` learns a voice from replies, and gives the distance of any text from it.
    """

    valence: Callable[[str], float]
    is_lasting_request: Callable[[str], bool]
    is_in_voice: Callable[[Turn], bool]
    voice_of: Callable[[list[str]], Callable[[str], float | None]]

    def said(self, turn: Turn) -> SummaryTurn:
        return SummaryTurn(turn.user_text, turn.reply_text, self.is_in_voice(turn))

    def extract(self, earlier: str, said: Sequence[SummaryTurn], limit: int) -> str:
        """The summary that needs no model, through the style gate."""
        lost = self.voice_lost(said)
        write = partial(summary.extract, earlier, said, limit)
        return summary.gate(lambda styled: write(lost if styled else None), said, lost)

    def voice_lost(self, said: Sequence[SummaryTurn]) -> summary.Lost:
        """How much of these turns' voice a text has lost: all, if it lacks the agent's words."""
        distance = self.voice_of(_spread([turn.agent for turn in said if turn.in_voice]))

        @cache
        def lost(text: str) -> float:
            distances = list(filter(None, map(distance, _spread(summary.own_words(text)))))
            return fmean(each / (1 + each) for each in distances) if distances else 1.0

        return lost

    def signals(self, said: Sequence[SummaryTurn]) -> dict[str, list[str]]:
        """The persona track: what the turns show of this relationship. No rule changes by it."""
        wishes = [t.user for t in said if len(t.user) <= 200 and self.is_lasting_request(t.user)]
        felt = [self.valence(turn.user) for turn in (*said[:3], *said[-3:])]
        shift = (sum(felt[-3:]) - sum(felt[:3])) / 3 if len(said) >= 6 else 0
        return {
            "voice": summary.catchphrases(said),
            "preferences": wishes[-3:],
            "shifts": [] if abs(shift) < _SHIFT else ["brighter" if shift > 0 else "darker"],
        }


@dataclass(frozen=True)
class Compactor:
    """The summaries of one agent's conversations."""

    transcripts: Transcripts
    soul_id: str
    readers: TextReaders

    def extend(
        self,
        thread: Thread,
        earlier: Summary | None,
        leaving: Sequence[tuple[str, Exchange]],
        chain: str,
        limit: int,
    ) -> Summary:
        """The summary of all before `chain`: `earlier`, and the exchanges that now leave."""
        db = self.transcripts.of(thread.speaker)
        stored = [turns.at_chain(db, thread, each) for each, _ in leaving]
        # The transcript comes first, since what was forgotten has been cut out of it.
        said = [
            self.readers.said(turn) if turn else _unrecorded(exchange)
            for turn, (_, exchange) in zip(stored, leaving, strict=True)
        ]
        text, covered = (earlier.text or "" if earlier else ""), 0
        places = [*(each for each, _ in leaving), chain]
        drafts = summaries.at(db, thread, places[-_REBUILT_FROM:], drafts=True)
        for place, each in enumerate(places):
            if each in drafts and (draft := drafts[each].text):
                text, covered = draft, place
        if rest := said[covered:]:
            text = self.readers.extract(text, rest, limit)
        last = next((turn.id for turn in reversed(stored) if turn), None)
        last = last or (earlier.last_turn_id if earlier else None)
        return Summary(chain, text, last, signals=self.readers.signals(said))

    def in_force(
        self, thread: Thread, chain: str | None, limit: int, block: str = ""
    ) -> tuple[Summary | None, bool]:
        """The summary that a caller handed back as `block`, or else the one that ends at `chain`;
        and whether it has yet to be stored. One that forgetting has emptied is written afresh."""
        db = self.transcripts.of(thread.speaker)
        given = summaries.sent_as(db, thread, block) if block else None
        chain = given.chain if given else chain
        kept = summaries.at(db, thread, [chain], drafts=False).get(chain) if chain else None
        found = kept or given
        if not found or found.text is not None:
            return found, found is not kept
        path = turns.path(db, turns.get(db, found.last_turn_id), _REBUILT_FROM)
        text = self.readers.extract("", [self.readers.said(turn) for turn in path], limit)
        return Summary(found.chain, text, found.last_turn_id), True

    def signals(self, speaker: Speaker) -> dict[str, list[str]]:
        """What this person's latest summaries showed of the relationship."""
        home = self.transcripts.home
        seen = summaries.signals(home, self.soul_id, speaker.key, speaker.scope, _SIGNALS)
        return {
            kind: list(dict.fromkeys(item for each in seen for item in each.get(kind, ())))
            for kind in ("voice", "preferences", "shifts")
        }


def _unrecorded(exchange: Exchange) -> SummaryTurn:
    return SummaryTurn(redact(exchange.said), redact(history.final_reply(exchange)))


def _spread(texts: list[str]) -> list[str]:
    return texts[:: len(texts) // _VOICE_SAMPLES + 1]
