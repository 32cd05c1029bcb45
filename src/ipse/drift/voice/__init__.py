"""Whether a reply is written in the manner of the samples, whatever its subject."""

from ipse.drift.voice.habits import Slip
from ipse.drift.voice.voice import Step, Voice, Watch, step

__all__ = ["Slip", "Step", "Voice", "Watch", "step"]
