"""One turn: place the history, prepare the request, call, check, retry and record."""
