"""All that a home shows through ipse's commands. The release that made it runs this too."""

import json

from click.testing import CliRunner

from ipse.cli import ipse

# Who spoke to Mira, as the flags that name them.
SPEAKERS = {
    "owner": [],
    "sam": ["--user", "sam"],
    "kim": ["--user", "kim", "--scope", "saga"],
    "noor": ["--user", "noor"],
}


def command(home, *arguments):
    given = [*map(str, arguments), "--home", str(home)]
    done = CliRunner().invoke(ipse, given, catch_exceptions=False, standalone_mode=False)
    assert not done.return_value, done.stderr
    return done.stdout


def shown(home, *arguments):
    return json.loads(command(home, *arguments, "--json"))


def of_agent(home, name="mira"):
    """What an archive carries too."""
    view = {
        "versions": shown(home, "persona", "history", name),
        "shared": shown(home, "memory", "list", name, "--shared"),
        "people": shown(home, "people", name),
        "proposals": shown(home, "proposals", "list", name, "--all"),
        "events": shown(home, "events", name),
        "alpha": command(home, "config", name, "alpha"),
    }
    for speaker, flags in SPEAKERS.items():
        user = flags[:2]
        listed = shown(home, "history", name, *user)
        view[speaker] = {
            "memories": shown(home, "memory", "list", name, "--history", *flags),
            "conversations": listed,
            "turns": [shown(home, "history", name, each["id"], *user) for each in listed],
        }
    return view
