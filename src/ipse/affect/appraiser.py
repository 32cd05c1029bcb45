"""Appraise a text: the fitted model, corrected for what its training data lacks."""

import logging
import re
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache

from ipse import inputs
from ipse.affect import events, words
from ipse.affect.appraisal import FELT_VALENCE, Appraisal, is_felt
from ipse.affect.model import AppraisalModel, load_model
from ipse.affect.stated import stated_feeling
from ipse.errors import InputError, ModelError
from ipse.models.encoder import Encoder, load_encoder
from ipse.text.language import is_foreign

_NEUTRAL = Appraisal(valence=0.0, arousal=0.3, emotion="neutral")
_RETRY_SECONDS = 3600.0
_STRONG = 0.7
# Courtesies and requests for work. Raters call "Thanks!" joy, and "How do I kill a process?" has
# a violent word, but neither says how the speaker is.
_ROUTINE = re.compile(
    r"(?:^|(?<=[.!?,\n]))\s?(?:"
    r"(?:hi|hello|hey|ok|okay|yes|sure|cool|nice|great|perfect|awesome|sorry|lol|haha|cheers|bye"
    r"|no (?:problem|worries)|(?:sounds|looks) (?:good|great)|that (?:works|worked|helps)"
    r"|good (?:morning|afternoon|evening|night))(?: there)?(?:[,.!]+|$)"
    r"|(?:thanks|thank you|thx)\b[^,.!?\n]*[,.!]*"
    r"|(?:how (?:do|can|to|does)|what (?:is|are|does)|(?:can|could|would) you|please|write|explain"
    r"|fix|list|summari[sz]e|translate|tell me about|help me|i need help)\b[^.!?\n]*[.!?]*)",
    re.IGNORECASE,
)

_log = logging.getLogger(__name__)


class _DefaultEncoder:
    """The default encoder, or None. A failure is logged once, and retried only after an hour."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._failed_at: float | None = None

    def get(self) -> Encoder | None:
        with self._lock:
            if self._failed_at is not None and time.monotonic() < self._failed_at + _RETRY_SECONDS:
                return None
            try:
                return load_encoder()
            except ModelError as error:
                if self._failed_at is None:
                    _log.warning("Feelings are read from words alone, less well. %s", error)
                self._failed_at = time.monotonic()
                return None


_default_encoder = _DefaultEncoder()


def appraise(text: str) -> Appraisal:
    """How English `text` feels. Empty text, and text in another language, is neutral.

    The first call may download the default embedding model. Without it, this is `appraise_words`.
    """
    encoder = _default_encoder.get()
    return appraise_with(text, load_model("full" if encoder else "words"), encoder)


def appraise_words(text: str) -> Appraisal:
    """`appraise` with no embedding model. It misses news that is told without a telling word."""
    return appraise_with(text, load_model("words"), None)


def appraise_with(text: str, model: AppraisalModel, encoder: Encoder | None) -> Appraisal:
    """`appraise` by a given model, and the encoder that it was fitted with."""
    if not isinstance(text, str):
        raise InputError(f"Only text can be appraised, not {type(text).__name__}: pass a str.")
    cleaned = words.clean(inputs.storable(text))
    if is_foreign(cleaned, model.vocabulary):
        cleaned = words.clean(words.emoji_in(text))
    if not words.says_something(cleaned):
        return _NEUTRAL

    # A short message is its own only statement, and is embedded once.
    embed = cache(lambda part: encoder.encode_once([part])[0]) if encoder else None
    appraisal = _fitted(cleaned, lambda part: model.appraise(part, embed(part) if embed else None))
    stated = stated_feeling(cleaned)
    if not stated and words.only_denies_the_bad(cleaned) and appraisal.valence < 0:
        return _NEUTRAL
    denies = stated is not None and stated.emotion == "neutral"
    if denies and appraisal.valence < 0:
        appraisal = _NEUTRAL
    if embed and (statements := events.own_statements(cleaned)):
        news = (events.nearest_event(each, embed(each)) for each in statements)
        certainty, event = max(news, key=lambda each: each[0] * abs(each[1].valence))
        # An everyday remark explains away the feeling of a text only when it is all of the text.
        if event.emotion != "neutral" or statements == [cleaned]:
            appraisal = _with_event(appraisal, certainty, event)
    return _with_stated(appraisal, stated) if stated and not denies else appraisal


def _fitted(text: str, read: Callable[[str], Appraisal]) -> Appraisal:
    """The model's reading, kept too mild to be felt if all the feeling lies in routine phrases."""
    whole, remainder = read(text), _ROUTINE.sub("", text).strip()
    if remainder == text:
        return whole
    if words.says_something(remainder) and is_felt(rest := read(remainder)):
        return rest
    return replace(whole, valence=whole.valence * FELT_VALENCE)


def _with_event(fitted: Appraisal, certainty: float, event: Appraisal) -> Appraisal:
    """Move towards how an event usually feels, and no further than the words already go."""
    valence = fitted.valence + certainty * (event.valence - fitted.valence)
    arousal = fitted.arousal + certainty * (event.arousal - fitted.arousal)
    if event.emotion == "neutral":
        softened = replace(fitted, valence=fitted.valence * (1 - certainty * (1 - FELT_VALENCE)))
        return softened if fitted.emotion == "sadness" else fitted
    if not certainty or valence * event.valence <= 0 or abs(valence) < FELT_VALENCE:
        return fitted
    if fitted.valence * event.valence > 0:
        valence = max(valence, fitted.valence, key=abs)
    return Appraisal(valence, arousal, event.emotion)


def _with_stated(inferred: Appraisal, stated: Appraisal) -> Appraisal:
    """The stated feeling, made stronger if the inferred one agrees with it."""
    if stated.valence * inferred.valence > 0:
        deeper = max(stated.valence, inferred.valence, key=abs)
        return replace(stated, valence=(stated.valence + deeper) / 2)
    # In "I'm fine, my mother died", the statement is too mild to outrank the news.
    return inferred if abs(inferred.valence) >= _STRONG and not is_felt(stated) else stated
