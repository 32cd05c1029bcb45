from datetime import datetime, timedelta

import pytest

from ipse import Soul
from ipse.reflection.cycle import reflect
from ipse.speaker import Default
from ipse.store import reflection


class Life:
    """An agent that is talked to over some days."""

    EMOJI = ("Stop using emoji.", "Ugh, enough with the smileys.", "You keep adding emojis.")

    def __init__(self, soul):
        self.soul, self.agent = soul, soul._agent

    def hears(self, messages, user=Default.OWNER, reply="Sure 😀", until=0):
        """One message a day, each after a reply. The last is `until` days ago."""
        for days, said in enumerate(reversed(messages)):
            at = datetime.now() - timedelta(days=days + until)
            chat = self.soul.conversation(user=user)
            chat.observe("Hello", reply, at=at - timedelta(seconds=1))
            chat.observe(said, "Understood.", at=at)
        return self

    def reflects(self):
        return reflect(self.agent)

    def proposal(self):
        (made,) = self.reflects().proposed
        return next(each for each in self.proposals() if each.id == made)

    def proposals(self):
        return reflection.proposals(self.agent.db, self.agent.id)

    def prompt(self, user="visitor", said="Hi"):
        messages = self.soul.conversation(user=user).prepare([{"role": "user", "content": said}])
        return "\n".join(message["content"] for message in messages)


@pytest.fixture
def life(soul_file):
    opened = []

    def open_one(source=soul_file, **options):
        given = {"embedding_model": "none"} | options
        opened.append(source if isinstance(source, Soul) else Soul.open(source, **given))
        return Life(opened[-1])

    yield open_one
    for soul in opened:
        soul.close()
