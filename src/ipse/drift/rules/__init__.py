"""Hard rules that a program can check, worked out from their wording alone."""

from ipse.drift.rules.checks import Check
from ipse.drift.rules.compiler import compile_rule
from ipse.drift.rules.results import RuleResult, check_reply

__all__ = ["Check", "RuleResult", "check_reply", "compile_rule"]
