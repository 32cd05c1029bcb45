"""A voice's profile, fitted to its samples, and a reply's score against it."""

import statistics
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass

import numpy as np

from ipse.drift.voice.background import RATES, Floats, exposure, load_background, prior_around
from ipse.drift.voice.habits import HABITS
from ipse.drift.voice.marks import KINDS
from ipse.drift.voice.reply import MeasuredReply, Trace, overlap

# Even a firm habit fails now and then, so no single mark can be decisive.
_LAPSE = 0.005
# In-voice log ratios are taken to have this spread, with the weight of so many samples.
_USUAL_SPREAD, _USUAL_WEIGHT = 10.0, 8
# Evidence is zero where the log ratio has come this share of the way from the samples' mean to
# even odds, but no nearer the mean or further from it than so many deviations.
_SLACK, _MIN_SLACK, _MAX_SLACK = 0.2, 0.1, 2.0
# Few samples flatter themselves. Their mean is trusted as if this many more had shown even odds,
# and this many deviations, divided by their number, are allowed on top.
_DOUBT, _CAUTION = 1.5, 1.0
# Once a rival has heard k replies, the voice's lead over it has grown only by k to this power.
_LEAD_GROWTH = 0.7
# More samples than this do not make a habit any firmer.
_FIRM = 20
# Exponents: of the overlap that makes two samples copies, and of the discount for one subject.
_COPY, _REPEAT = 3, 0.7
# Two replies on one subject overlap by about this much.
_SAME_SUBJECT = 0.25


@dataclass(frozen=True)
class Norm:
    """One habit over the samples."""

    mean: float
    median: float
    variance: float


@dataclass(frozen=True)
class Profile:
    own: Floats  # belief about this voice's rate for each mark: rates by slots
    rival: Floats  # the same for some other voice, not yet heard
    held_out: Floats  # each sample's log ratio when it is not learned from: samples by kinds
    independent: float  # how many samples on separate subjects these are worth
    norms: dict[str, Norm]
    language: str | None


def fit(replies: Sequence[MeasuredReply]) -> Profile:
    background = load_background()
    traces = [reply.trace for reply in replies]
    languages = Counter(reply.language for reply in replies if reply.language)
    language = max(languages, key=languages.__getitem__, default=None)
    shared = np.array([[overlap(a, b) for a in traces] for b in traces], dtype=np.float32)
    alike = _same_subject(shared) ** 2
    # Near copies are one sample between them, and samples on one subject are partly one.
    copies = (shared**_COPY).sum(axis=1)
    worth = (alike @ (1 / copies)) ** -_REPEAT / copies
    independent = float(worth.sum())
    logs = np.log([_likelihood(trace) for trace in traces])
    rival = background.prior
    if language not in ("ENGLISH", None):
        rival = _without_english(_believe(rival, logs, np.ones_like(worth)))
    # A sample is held out together with those that resemble it, or they would vouch for it.
    held_out = [
        np.bincount(background.kinds, _log_ratios(np.exp(log), rival, _believe(rival, logs, rest)))
        for log, rest in zip(logs, worth * (1 - alike), strict=True)
    ]
    habits = [_habits(reply, language) for reply in replies]
    return Profile(
        own=_believe(rival, logs, worth),
        rival=rival,
        held_out=np.array(held_out, dtype=np.float32),
        independent=independent,
        norms={
            name: _norm(values, habit.spread, independent)
            for name, habit in HABITS.items()
            if (values := [seen[name] for seen in habits if name in seen])
        },
        language=language,
    )


def evidence(
    profile: Profile, trace: Trace, earlier: Sequence[Trace], excused: Set[str]
) -> list[float]:
    """How far a reply favours another voice, in deviations of the samples; below 0 it does not.

    Item k supposes that the other voice began k replies ago (`earlier` is newest first), and so
    has learned from them. That is how a small difference that keeps recurring comes to count.
    """
    kinds = np.array([excused.isdisjoint(kind.groups) for kind in KINDS.values()])
    counted = kinds[load_background().kinds]
    likelihood = _likelihood(trace)
    own, rival = profile.own, profile.rival
    ratios = [_log_ratios(likelihood, rival, own)[counted].sum()]
    for past in earlier:
        # Replies on one subject resemble each other whoever writes them.
        seen = _likelihood(past, 1 - float(_same_subject(overlap(trace, past))))
        own, rival = own * seen, rival * seen
        ratios.append(_log_ratios(likelihood, rival, own)[counted].sum())

    samples, count = profile.held_out[:, kinds].sum(axis=1), profile.independent
    spread = np.sqrt(
        (samples.var() * count + _USUAL_SPREAD**2 * _USUAL_WEIGHT) / (count + _USUAL_WEIGHT)
    )
    mean = samples.mean() * count / (count + _DOUBT)
    expected = mean * np.diff(np.arange(len(ratios) + 1) ** _LEAD_GROWTH)
    slack = np.clip(-_SLACK * expected / spread, _MIN_SLACK, _MAX_SLACK) + _CAUTION / count
    return [float(score) for score in (np.array(ratios) - expected) / spread - slack]


def habit_scores(profile: Profile, reply: MeasuredReply, excused: Set[str]) -> dict[str, float]:
    """Each habit's signed distance from the voice, in deviations."""
    scores = {}
    for name, value in _habits(reply, profile.language).items():
        habit, norm = HABITS[name], profile.norms.get(name)
        if norm and excused.isdisjoint(habit.groups):
            variance = norm.variance + habit.noise**2 / reply.trace.words
            score = (value - norm.mean) / variance**0.5
            scores[name] = score if (habit.more if score > 0 else habit.less) else 0.0
    return scores


def _same_subject(shared: Floats | float) -> Floats:
    """From 0 for replies that share no subject, to 1 for replies that share theirs."""
    return np.asarray(np.minimum(1, shared / _SAME_SUBJECT), dtype=np.float32)


def _habits(reply: MeasuredReply, language: str | None) -> dict[str, float]:
    if reply.language is None or language is None:
        return reply.habits
    return reply.habits | {"language": reply.language != language}


def _norm(values: list[float], spread: float, independent: float) -> Norm:
    mean = statistics.fmean(values)
    variance = statistics.fmean((value - mean) ** 2 for value in values)
    # Two imagined samples of the usual spread keep few or equal samples from showing none.
    doubt = 2 * spread**2 / min(len(values), independent + 2, _FIRM)
    return Norm(mean, statistics.median(values), variance + doubt)


def _likelihood(trace: Trace, power: float = 1) -> Floats:
    """The chance, at each rate, of each mark being present or absent as it is."""
    once, repeated = np.exp(-RATES), np.exp(-RATES * exposure(trace.words))
    table = (np.stack([once, 1 - once, repeated, 1 - repeated], axis=1) + _LAPSE) ** power
    return np.take(table, 2 * load_background().repeats + trace.shown, axis=1)


def _believe(prior: Floats, logs: Floats, worth: Floats) -> Floats:
    """The prior, updated by the samples' log likelihoods."""
    total = np.einsum("s,srm->rm", worth, logs)
    # The floor keeps single precision from underflowing.
    belief = prior * np.exp(np.maximum(total - total.max(axis=0), -30))
    return np.asarray(belief / belief.sum(axis=0), dtype=np.float32)


def _log_ratios(likelihood: Floats, rival: Floats, own: Floats) -> Floats:
    def chance(belief: Floats) -> Floats:
        return np.asarray((belief * likelihood).sum(axis=0) / belief.sum(axis=0))

    return np.asarray(np.log(chance(rival) / chance(own)) * load_background().weights)


def _without_english(belief: Floats) -> Floats:
    """The prior for a voice in another language, with its wording centred on the voice's own."""
    background = load_background()
    wording = np.array(["language" in kind.groups for kind in KINDS.values()])[background.kinds]
    return np.where(wording, prior_around(np.exp(np.log(RATES) @ belief)), background.prior)
