"""What compaction borrows from memory, drift and affect."""

from ipse import affect
from ipse.context.compaction import TextReaders
from ipse.drift import monitor
from ipse.drift.feedback import read_feedback
from ipse.drift.voice import Voice

READERS = TextReaders(
    valence=lambda text: affect.appraise_words(text).valence,
    is_lasting_request=lambda text: (
        (read := read_feedback(text)).lasting and read.kind == "request"
    ),
    is_in_voice=lambda turn: not monitor.state_after(turn).fixes,
    voice_of=lambda replies: Voice.learn(replies).distance,
)
