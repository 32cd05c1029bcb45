"""One identity that lasts, for an AI agent.

Only the names listed here are public. Each is imported on first use, so `import ipse` is instant.
"""

TYPE_CHECKING = False  # Importing `typing` would cost more than the rest of this module.
if TYPE_CHECKING:
    from ipse.affect import appraise
    from ipse.affect.feelings import Relationship
    from ipse.async_soul import AsyncConversation, AsyncSoul
    from ipse.drift.reading import Reading
    from ipse.drift.voice import Voice
    from ipse.errors import InputError, IpseError, ModelError, PersonaError, StoreError
    from ipse.fidelity.gateway import Gateway
    from ipse.fidelity.stance import judge_stance
    from ipse.integrations.sdk.wrapper import wrap
    from ipse.memory.entry import Memory
    from ipse.models.engine import CognitiveEngine
    from ipse.persona import Persona
    from ipse.soul import Soul
    from ipse.turn.conversation import Conversation

__all__ = [
    "AsyncConversation",
    "AsyncSoul",
    "CognitiveEngine",
    "Conversation",
    "Gateway",
    "InputError",
    "IpseError",
    "Memory",
    "ModelError",
    "Persona",
    "PersonaError",
    "Reading",
    "Relationship",
    "Soul",
    "StoreError",
    "Voice",
    "appraise",
    "judge_stance",
    "wrap",
]

_MODULES = {
    "affect": ("appraise",),
    "async_soul": ("AsyncConversation", "AsyncSoul"),
    "turn.conversation": ("Conversation",),
    "affect.feelings": ("Relationship",),
    "drift.reading": ("Reading",),
    "drift.voice": ("Voice",),
    "errors": ("InputError", "IpseError", "ModelError", "PersonaError", "StoreError"),
    "fidelity.gateway": ("Gateway",),
    "fidelity.stance": ("judge_stance",),
    "integrations.sdk.wrapper": ("wrap",),
    "models.engine": ("CognitiveEngine",),
    "memory.entry": ("Memory",),
    "persona": ("Persona",),
    "soul": ("Soul",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for module, names in _MODULES.items():
            if name in names:
                globals()[name] = getattr(import_module(f"ipse.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'ipse' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
