"""A conversation at the command line, which needs more than the library promises."""

from ipse.context import pinned
from ipse.note import Kind, Note
from ipse.store import turns
from ipse.turn import composer
from ipse.turn.conversation import Conversation


class InteractiveConversation(Conversation):
    def preview(self, said: str) -> tuple[composer.Request, int]:
        """What `say` would send, and for what size of window."""
        own = self._own_model
        return own.preview(said), own.window(own.model)

    def warm_up(self) -> None:
        """Fetch and load the models, and let the embedded one read the persona, ahead of need."""
        self._agent.embedder.embed(["ready"])
        if not self._agent.settings.upstream:
            own = self._own_model
            own.preload(own.model, own.preview("Hi"))

    def greet(self) -> str:
        """A card's first message, if nothing was said yet. The model is told that it said it."""
        greeting = pinned.address(self._agent.identity.current().greeting, self._thread.user)
        if not greeting or turns.head(self._chat.db, self._chat.thread):
            return ""
        # As a note, because many chat templates refuse a history that the assistant opens.
        self._own_model.opening = [Note(Kind.LORE, f"You opened with: {greeting}", "the greeting")]
        return greeting
