"""The server and the archives, under load and given bad input."""

import sys
from pathlib import Path

# The scripted provider and the loopback server are the tests' own.
sys.path.append(str(Path(__file__).parents[2] / "tests"))
