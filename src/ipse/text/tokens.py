"""Token counts without a tokenizer, so that the same history always gives the same request."""

import math


def estimate(text: str) -> int:
    """Errs on the high side for prose: 3.5 letters a token, and more outside ASCII."""
    extra_bytes = 0 if text.isascii() else len(text.encode("utf-8", "surrogatepass")) - len(text)
    return math.ceil(len(text) / 3.5 + extra_bytes / 2)
