"""The import of a history from ChatGPT, Claude, mem0 or SillyTavern."""
