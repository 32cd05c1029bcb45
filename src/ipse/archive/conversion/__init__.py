"""A persona in another app's format, with a list of what that format cannot hold.

Only the persona's own files come in, so nothing of any user can go out.
"""
