import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ipse.text.secrets import redact

SECRETS = [
    ("my key is {}", "sk-" + "aB3" * 10),
    ("my password is {}.", "sunshine"),
    ("the wifi password for the office is {}", "Tr0ub4dor&3"),
    ("{} is my password", "hunter2x"),
    ("I use {} as my wifi password", "hunter2x"),
    ("My password, by the way, is {}", "Zebra!991"),
    ("login is bob / {}", "hunter2!"),
    ("PIN's {}", "4821"),
    ("my pin is {}", "4821"),
    ("postgres://sam:{}@db/app", "s3cr@t"),
    ("export DB_PASSWORD={}", "hunter"),
    ('{{"api_key": "{}", "n": 1}}', "abc def"),
    ("Authorization: Bearer {}", "abcdefgh12345"),
    ("{}", "eyJhbGciOi.eyJzdWIiOi.c2ln"),
    ("{} ok", "-----BEGIN PRIVATE KEY-----\nMIIB\n-----END PRIVATE KEY-----"),
    ("card {} 123", "4111 1111 1111 1111"),
    ("amex {}", "3782-822463-10005"),
]
HARMLESS = [
    "call +44 7700 900123 on 2026-06-10",
    "order 4111111111111111",
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "my password is too weak",
    "I forgot my password again",
    "the secret is patience",
    "1Password is my password manager",
    "max_tokens=100",
]


@pytest.mark.parametrize(("template", "secret"), SECRETS)
def test_secrets_go(template, secret):
    assert redact(template.format(secret)) == template.format("[redacted]")


@pytest.mark.parametrize("text", HARMLESS)
def test_the_rest_stays(text):
    assert redact(text) == text


PIECES = [*(t.format(s) for t, s in SECRETS), "password", "pin", " is ", "=", '"', " ", "1", "x"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_redacting_twice_changes_nothing(text):
    assert redact(redact(text)) == redact(text)
