"""The three wire formats and their streams: Chat Completions, Messages and Responses."""
