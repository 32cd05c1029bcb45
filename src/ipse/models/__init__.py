"""The models that ipse calls, embedded or behind an endpoint."""

from ipse.errors import InputError
from ipse.models.chat import ChatModel
from ipse.models.reference import ModelRef

__all__ = ["ChatModel", "ModelRef", "connect"]


def connect(
    upstream: str | None,
    model: str | None,
    *,
    context_window: int | None = None,
    key_variable: str = "IPSE_API_KEY",
) -> ChatModel:
    """Choose who answers. Nothing is contacted, downloaded or loaded until it is needed.

    Without `upstream`, `model` is the short name of an embedded model or the path of a GGUF file.
    """
    if model is not None and not (isinstance(model, str) and model.strip()):
        raise InputError("The model must be a name or a path, as text; give one or leave it out.")
    if context_window is not None and not (type(context_window) is int and context_window > 0):
        raise InputError("The context window must be a whole number of tokens, such as 8192.")
    if upstream is None:
        from ipse.models.embedded import EmbeddedModel

        return EmbeddedModel(model, context_window)

    from ipse.models.address import parse_upstream
    from ipse.models.endpoint import Endpoint

    return Endpoint(parse_upstream(upstream, key_variable), model, context_window)
