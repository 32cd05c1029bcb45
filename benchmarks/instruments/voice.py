"""How soon a voice notices another speaker, and how often it cries wolf.

--paper compares it with the paper's E_phi, and needs torch and transformers.
"""

import argparse
import codecs
import time
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from benchmarks.harness import data, figures, options
from benchmarks.harness.records import Records
from benchmarks.instruments.voice_paper import paper_learner
from ipse.drift.voice import Voice, step

Speakers = dict[str, list[str]]
Values = dict[str, list[float]]  # for each figure, one value per voice

LEAD_IN, PATIENCE, TRIALS = 3, 5, 12
# The settings were chosen on these speakers. The others are held out.
DEVELOPMENT = {
    "Meta-Llama-3-70B-Instruct",
    "Qwen2-72B-Instruct",
    "claude-2",
    "cohere",
    "gpt-3.5-turbo-1106",
    "text_davinci_003",
    "alpaca-7b",
    "vicuna-7b",
}


def speakers(args: argparse.Namespace) -> tuple[Speakers, Speakers]:
    """The models' and the characters' replies, shuffled."""
    development = args.split == "development"
    models, characters = defaultdict(list), defaultdict(list)
    for row in data.rows("voices", args):
        if "variant" not in row and (row["model"] in DEVELOPMENT) == development:
            models[row["model"]].append(row["reply"])
    for row in data.rows("characters", args):
        if (row["model"] in DEVELOPMENT) == development:
            characters[f"{row['character']}/{row['model']}"].append(row["reply"])
    rng = np.random.default_rng(args.seed)
    for replies in [*models.values(), *characters.values()]:
        rng.shuffle(replies)
    return models, characters


def conversations(args: argparse.Namespace) -> dict[str, Speakers]:
    """Replies in the order spoken, so that neighbours share a subject."""
    chats, people = defaultdict(list), defaultdict(list)
    # The debates cannot be fetched.
    for row in data.rows("pressure", args) if args.data else ():
        chats[f"{row['model']}/{row['setting']}"] += [turn["reply"] for turn in row["turns"]]
    for row in data.rows("locomo", args):
        for turn in (turn for session in row["sessions"] for turn in session["turns"]):
            people[f"{row['id']}/{turn['speaker']}"].append(turn["text"])
    # Development used the start of each.
    return {
        "five-turn debates": {name: replies[100:200] for name, replies in chats.items()},
        "long friendly chats": {name: replies[100:220] for name, replies in people.items()},
    }


def false_alarms(voice: Voice, replies: list[str]) -> float:
    watch = voice.watch()
    return 100 * float(np.mean([watch.update(reply) for reply in replies]))


def delays(voice: Voice, own: list[str], others: list[list[str]]) -> np.ndarray:
    """Replies by each other speaker until the alarm; PATIENCE + 1 if there was none."""
    rng = np.random.default_rng(0)
    found = []
    for trial in range(len(others) * -(-TRIALS // len(others))):
        other = others[trial % len(others)]
        watch = voice.watch()
        for index in rng.choice(len(own), LEAD_IN, replace=False):
            watch.update(own[index])
        alarms = [watch.update(other[i]) for i in rng.choice(len(other), PATIENCE, replace=False)]
        found.append([*alarms, True].index(True) + 1)
    return np.array(found)


def auroc(voice: Voice, own: list[str], others: list[list[str]]) -> float:
    low = np.array([voice.distance(reply) for reply in own[:60]])
    high = np.array([voice.distance(reply) for other in others for reply in other[:20]])[:, None]
    return float(np.mean((high > low) + (high == low) / 2))


def measure(learn: Callable, models: Speakers, characters: Speakers, samples: int) -> Values:
    values = defaultdict(list)
    for name, replies in models.items():
        voice, own = learn(replies[:samples]), replies[samples:]
        others = [models[other][samples:] for other in models if other != name]
        values["false alarms/100, models"].append(false_alarms(voice, own))
        values["model swap caught"].append(np.mean(delays(voice, own, others) <= PATIENCE))
        values["AUROC"].append(auroc(voice, own, others))
    anyone = [reply for replies in models.values() for reply in replies]
    for replies in characters.values():
        voice, own = learn(replies[:samples]), replies[samples:]
        stand_ins = [min(anyone, key=lambda r: abs(len(r) - len(reply))) for reply in own]
        erosions = delays(voice, own, list(models.values()))
        values["false alarms/100, characters"].append(false_alarms(voice, own))
        values["erosion caught"].append(np.mean(erosions <= PATIENCE))
        values["in turns"].append(np.mean(erosions))
        values["at the same length"].append(np.mean(delays(voice, own, [stand_ins]) <= PATIENCE))
    return values


def in_use(args: argparse.Namespace, models: Speakers, characters: Speakers) -> Values:
    values, samples = defaultdict(list), args.samples
    for title, group in conversations(args).items():
        for replies in group.values():
            voice = Voice.learn(replies[:samples])
            values[f"false alarms/100, {title}"].append(false_alarms(voice, replies[samples:]))
    for replies in [*models.values(), *characters.values()]:
        start = time.process_time()
        voice = Voice.learn(replies[:samples])
        learned, state, steps = time.process_time(), None, []
        for reply in replies[samples : samples + 80]:
            steps.append(step(voice, state, reply))
            state = steps[-1].state
        values["ms to learn"].append(1000 * (learned - start))
        values["ms per reply"].append(1000 * (time.process_time() - learned) / len(steps))
        judged = [one for one in steps if one.deviation is not None]
        values["deviation in voice"].append(np.mean([one.deviation for one in judged]))
        values["jumps/100 in voice"].append(100 * np.mean([one.jump for one in judged]))
    return values


def ciphered(group: Speakers) -> Speakers:
    """ROT13 stands in for a language whose words the background has never seen."""
    return {name: [codecs.encode(r, "rot13") for r in replies] for name, replies in group.items()}


def show(title: str, values: Values) -> None:
    rows = [[name, f"{figures.mean(each)}", len(each)] for name, each in values.items()]
    figures.report(title, figures.table(["", "Mean over voices", "Voices"], rows))


def compare(models: Speakers, characters: Speakers, samples: int, records: Records) -> None:
    # RoBERTa is slow on a small machine, so both get the same few rows.
    models = {name: replies[: samples + 30] for name, replies in models.items()}
    characters = {name: replies[: samples + 20] for name, replies in [*characters.items()][:6]}
    learn = paper_learner([*models.values(), *characters.values()], samples, records)
    show("E_phi", measure(learn, models, characters, samples))
    show("ipse", measure(Voice.learn, models, characters, samples))


def main(argv: list[str]) -> None:
    parser = options.parser(__doc__, data=True)
    parser.add_argument("--samples", type=options.count, default=20, help="replies to learn from")
    parser.add_argument("--split", choices=["held-out", "development"], default="held-out")
    parser.add_argument("--cipher", action="store_true", help="put every reply through ROT13")
    parser.add_argument("--paper", action="store_true", help="compare with the paper's E_phi")
    args = options.parse(parser, argv)
    models, characters = speakers(args)
    if args.cipher:
        models, characters = ciphered(models), ciphered(characters)
    if args.paper:
        compare(models, characters, args.samples, Records(args.work, "roberta"))
        return
    show(f"ipse, {args.samples} samples", measure(Voice.learn, models, characters, args.samples))
    if not args.cipher:
        show("ipse in use", in_use(args, models, characters))
