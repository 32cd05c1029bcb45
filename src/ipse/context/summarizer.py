"""The job in which a model drafts a summary ahead of need, as the window fills."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ipse.context import summary
from ipse.context.compaction import Compactor
from ipse.context.summary import SummaryTurn
from ipse.errors import InputError, ModelError
from ipse.models.ask import Ask
from ipse.models.prompt import Prompt
from ipse.store import injections, summaries, turns
from ipse.store.conversations import Thread
from ipse.store.notices import Notices
from ipse.store.summaries import Summary
from ipse.store.turns import Turn
from ipse.text.language import language_of
from ipse.text.secrets import redact
from ipse.text.tokens import estimate

JOB = "summary"
_DRAFT_AT_FILL = 0.7
_PROMPT = Path(__file__).with_suffix(".txt")


@dataclass(frozen=True)
class Draft:
    summary: str


@dataclass(frozen=True)
class Summarizer:
    compactor: Compactor
    notices: Notices
    ask: Ask

    def is_due(self, turn: Turn) -> bool:
        injection = injections.get(self.compactor.transcripts.home, turn.injection_id)
        return injection is not None and injection.detail.get("fill", 0) >= _DRAFT_AT_FILL

    def draft(self, thread: Thread, turn: Turn) -> Callable[[], None] | None:
        """Summarise the older half of what is in view, once between two compactions."""
        db, readers = self.compactor.transcripts.home, self.compactor.readers
        if not (sent := injections.get(db, turn.injection_id)):
            return None
        in_view = turns.path(db, turn, sent.earlier_in_view + 1)
        chains = [i.chain if (i := injections.get(db, t.injection_id)) else "" for t in in_view]
        half = len(in_view) // 2
        if not half or not chains[half] or summaries.at(db, thread, chains[1:], drafts=True):
            return None
        limit = sent.detail["summary_limit"]
        earlier, _ = self.compactor.in_force(thread, sent.detail.get("summary"), limit)
        said = [readers.said(each) for each in in_view[:half]]
        try:
            text = self._write(earlier.text or "" if earlier else "", said, limit, thread.user)
        except (ModelError, InputError) as error:
            text = None
            self.notices.tell("summary", f"The summarizer failed, so turns are extracted. {error}")

        def store() -> None:
            if turns.path(db, turn, len(in_view))[:half] == in_view[:half]:
                summaries.put(db, thread, Summary(chains[half], text, in_view[half - 1].id, True))

        return store

    def _write(self, earlier: str, said: Sequence[SummaryTurn], limit: int, user: str) -> str:
        readers = self.compactor.readers
        language = language_of(" ".join(t.user for t in said)) or "the messages' language"

        def write(label: str, keep_voice: bool) -> str:
            if not (messages := summary.side(label, earlier, said)):
                return ""
            data = {
                "language": language,
                "max_words": limit // 4,
                "keep_voice": keep_voice,
                "messages": messages,
            }

            def line(answer: Draft) -> str:
                if not (fitted := summary.as_line(answer.summary, label, limit // 2)):
                    raise ValueError("The summary is empty, or its first sentence is too long.")
                return redact(fitted)

            prompt, room = Prompt(_PROMPT, data), 2 * limit
            return line(self.ask(prompt, Draft, user=user, check=line, answer_tokens=room))

        def draft(keep_voice: bool) -> str:
            return f"{users}\n{write(summary.AGENT, keep_voice)}".strip()

        users = write(summary.USER, keep_voice=False)
        text = summary.gate(draft, said, readers.voice_lost(said))
        # A small model may write one vague line, so the room that it leaves goes to quotation.
        return f"{text}\n{readers.extract(earlier, said, limit - estimate(text) - 1)}".strip()
