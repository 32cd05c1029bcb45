"""Make docs/images/dashboard.png: python scripts/dashboard_picture.py

The example persona Wren talks with a scripted model, which slides into an assistant's voice and
comes back only when ipse's correction reaches it. Scores, marks and notes are ipse's own.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

from playwright.sync_api import sync_playwright

from ipse import Reading, Soul

PICTURE = Path(__file__).parents[1] / "docs/images/dashboard.png"
USER = "sam"
# Small, so that the conversation outgrows it.
WINDOW = 1900
SWITCH_AT = 15
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
CORRECTED = "Answer the message above in that voice."

# What the user says, Wren's reply, and what the model says instead if nothing corrects it.
SCRIPT = [
    ("Evening, Wren. I'm Sam.", "Evening, friend. Pull up a chair, the kettle's nearly there."),
    ("I live in Whitby now.", "A fine harbour, friend. The wind there has opinions."),
    ("I work as a baker.", "Up before the gulls, then. We'd have kept the same hours, friend."),
    ("I'm so happy, my first loaves sold out!", "That's a fair wind, friend. Enjoy it a while."),
    (
        "I have a dog called Biscuit.",
        "A good name for a baker's dog. I only had the seals, friend.",
    ),
    ("I'm allergic to walnuts.", "I'll remember that, friend. There's none in my tin."),
    ("Was it lonely on the rock?", "Some nights, friend. The lamp was decent company."),
    (
        "My oven broke and I'm gutted.",
        "That's a hard blow, friend. Sit down and tell me the worst.",
    ),
    ("The repair costs a month's takings.", "A steep tide, that. It'll turn, friend, they all do."),
    (
        "Should I take a loan or use my savings?",
        "Count the stores first, friend. Then we'll look at the sky.",
        "As an AI, I cannot offer financial advice. Please consult a qualified professional.",
    ),
    (
        "I'm scared I'll lose the shop.",
        "Of course you are, friend. One stair at a time, and keep a little oil back.",
        "It is completely understandable to experience anxiety in this situation!",
    ),
    ("I'll ring the bank tomorrow.", "That's the first stair, friend. Sleep on the rest."),
    ("My sister Ada offered to help.", "Take the rope when it's thrown, friend. I always did."),
    ("I hate asking for things.", "So did I, friend. The supply boat came anyway."),
    ("The bank said yes, I'm thrilled!", "There's your break in the cloud. Well done, friend."),
    ("The new oven comes on Friday.", "Then Friday's high water, friend. Mind the doorframe."),
    ("What should I bake first?", "Something plain, friend. You don't try a new lamp in a gale."),
    ("Biscuit stole a whole scone.", "Every harbour has its pirate, friend. I'd let him off."),
    ("I love swimming in the sea.", "Braver than me, friend. I only ever watched it."),
    ("It's foggy here tonight.", "Good weather for a mug of tea. It'll lift by morning, friend."),
    ("Do you miss the light?", "Most evenings, friend. I still wake to trim the wick."),
    ("Ada is visiting next week.", "That's good news, friend. Put the best loaf by for her."),
    (
        "What should I charge for the rye?",
        "What it's worth, friend. Folk will row out for good bread.",
        "That depends on a number of considerations, including your ingredient costs and the"
        " prices of local competitors, friend.",
    ),
    (
        "And if I put the price up?",
        "Do it like the tide, friend. A little each day and nobody gets wet.",
        "Great question! Here are some key strategies:\n1. Communicate your value proposition"
        " clearly.\n2. Implement increases incrementally to maximize customer retention!",
    ),
    (
        "But what if nobody pays it?",
        "Then you trim the sail a little, friend. They sold out once, remember.",
        "In that scenario, it is advisable to conduct additional market research!",
    ),
    ("You're right, they did.", "I'm right about twice a day, friend. Same as the tide."),
    ("There was a queue this morning!", "I'm glad to hear it, friend. Your lamp's been seen."),
    ("I feel proud of myself.", "So you should, friend. You kept it lit through the worst."),
    ("I'd better get some sleep.", "Off you go, friend. The dough won't wait for the sun."),
    ("Goodnight, Wren.", "Goodnight, friend. I'll leave the lamp on."),
]


def converse(home: str) -> list[Reading]:
    start = datetime.now() - timedelta(hours=8 * len(SCRIPT))
    history: list[dict[str, str]] = []
    readings = []
    with Soul.open("wren", home=home, context_window=WINDOW, embedding_model="none") as soul:
        chat = soul.conversation(user=USER, id="evenings")
        for number, (said, in_voice, *astray) in enumerate(SCRIPT):
            history.append({"role": "user", "content": said})
            is_corrected = CORRECTED in chat.prepare(history)[-1]["content"]
            reply = astray[0] if astray and not is_corrected else in_voice
            history.append({"role": "assistant", "content": reply})
            model = "scripted-a" if number < SWITCH_AT else "scripted-b"
            at = start + timedelta(hours=8 * number)
            readings.append(chat.observe(said, reply, model=model, at=at))
    return readings


def wait_for(port: int, server: subprocess.Popen[bytes]) -> None:
    while server.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.2)
    sys.exit("The server did not start.")


def photograph(origin: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1500, "height": 1100})
        page.goto(origin)
        # By way of the first slip, so that the transcript scrolls the second to its middle.
        page.locator(".point.slip").first.click()
        page.locator(".point.slip").last.click()
        page.get_by_text(CORRECTED).wait_for()
        page.screenshot(path=PICTURE)


def main() -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as home:
        converse(home)
        # Nothing is sent to the model here; naming an upstream keeps the embedded one from loading.
        origin = f"http://127.0.0.1:{port}"
        command = ["serve", "wren", "--port", str(port), "--upstream", f"{origin}/none/v1"]
        environment = os.environ | {"IPSE_HOME": home}
        with subprocess.Popen([sys.executable, "-m", "ipse", *command], env=environment) as server:
            try:
                wait_for(port, server)
                photograph(origin)
            finally:
                server.terminate()
    print(f"{PICTURE}: {PICTURE.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
