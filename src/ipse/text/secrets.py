"""Take credentials and card numbers out of text.

Every repeat below is bounded, or possessive and anchored at a word's start, so time is linear.
"""

import re

_MARK = "[redacted]"

_KEYS = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:[A-Za-z0-9+/=\s\\:,]|-(?!----))*+"
    r"(?:-----END [A-Z ]{0,50}-----)?"
    r"|(?<![A-Za-z0-9_-])(?:eyJ[\w-]{5,}+\.[\w-]{5,}+\.[\w-]*+"
    r"|(?:sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|hf_|npm_"
    r"|pypi-|gsk_|xai-|r8_|dop_v1_|shpat_|ya29\.|AIza)(?=[a-z_-]{0,200}[A-Z0-9])[\w-]{16,}+"
    r"|SG\.[\w-]{16,}+\.[\w-]{16,}+|(?:AKIA|ASIA)[A-Z0-9]{16}\b|\d{8,10}:AA[\w-]{30,}+)"
    r"|(?<=hooks\.slack\.com/services/)[\w/]{20,}+",
    re.ASCII,
)
_IN_URL = re.compile(r"(://[^\s:/@]{0,100}:)[^\s/]{1,200}(?=@)")
_HEADER = re.compile(
    r"(\b[Bb]earer (?=[\w.~+/-]{0,100}\d)|(?i:authorization)[\\\"': ]{1,8}(?:Basic|Bearer"
    r"|[Tt]oken) )"
    r"[\w.~+/=-]{8,}+"
)
_PASSWORD = (
    r"pass(?:word|wd|code|phrase|wort)|(?<![a-z])(?:pwd|pw|senha)|(?<=_)pass|contraseña"
    r"|mot de passe|kennwort|пароль|密码|密碼|パスワード|비밀번호|비번|(?:seed|recovery) phrase"
)
_OTHER = r"secret|token|credentials?|(?:api|access|secret|private|licen[cs]e|auth)[ _-]?key|_key"
_NAMED = re.compile(
    rf"(?:(?P<password>{_PASSWORD})|{_OTHER})"
    r"(?:(?P<assigned>\\?[\"']?[ \t]{0,3}(?:=>|[:=：])(?!=)[ \t]{0,3})"
    r"|(?P<said>(?: (?:for|to|on|of|at|de|del|do|da|du|für|от)(?: [\w.@'’-]{1,30}){1,4}?)?"
    r"(?:,[a-z ]{1,30},)?(?: (?:is|was|to|es|est|ist|lautet|é|è|[—-])|['’]s)(?: (?:now|still|just"
    r"|set to))?:? {1,3}"
    r"|[是为は는은][:： ]{0,2})| )"
    r"(?:(?P<quote>\\?[\"'“‘`])(?P<quoted>[^\n]{1,200}?)(?=(?P=quote)|[”’])"
    r"|(?P<bare>[^\s\"'\\，。\u3040-\u9fff\uac00-\ud7af]{1,2000}))",
    re.IGNORECASE,
)
_PHRASE = re.compile(
    r"((?:passphrase|(?:seed|recovery) phrase)(?: is:?|:) )(?:[a-z]{2,12} ){3,23}[a-z]{2,12}\b",
    re.IGNORECASE,
)
# The secret comes first, or after a user name. It must look like one: letters with a digit.
_MIXED = r"(?=[^\s\d]{0,60}\d)(?=\S{0,60}[a-z])\S{6,64}+"
_UNLABELLED = re.compile(
    rf"((?<!\S)){_MIXED}(?= (?:is|was|as|for) (?:my|our|the) (?:\w{{1,20}} ){{0,2}}pass(?:word"
    rf"|code)"
    r"\b(?! (?:manager|reset|hint)))",
    re.IGNORECASE,
)
_LOGIN = re.compile(
    rf"(\b(?:login|credentials|creds)(?: is| are|:) [\w.@+-]{{1,60}} ?/ ?){_MIXED}", re.IGNORECASE
)
_PIN = re.compile(
    r"((?<![a-z])(?:pin|cvv|cvc|otp|passcode|пин|暗証番号|(?:security|door|alarm|gate|access|safe"
    r"|verification|2fa) code)(?:[ _-](?:code|number|код))?"
    r"(?: (?:for|to|on|of)(?: [a-z'’]{1,20}){1,4}?)?(?: (?:is|was|to|es|est|ist|é|è)|['’]s)?"
    r"(?: now)?"
    r"[ :=\\\"'是は]{1,6})\d(?:[ -]?\d){2,7}(?![\d/]|\.\d)",
    re.IGNORECASE,
)
# What is said about a password, as opposed to the password.
_DESCRIBES = re.compile(
    r"a|an|the|my|your|our|his|her|their|in|on|at|for|to|of|so|too|not|no|very|really|way|still"
    r"|just|now|also|only|that|this|it|what|something|same|different|wrong|right|correct|incorrect"
    r"|invalid|valid|weak|strong|long|short|old|new|safe|secure|insecure|bad|good|fine|ok|okay|easy"
    r"|hard|empty|blank|null|none|true|false|str|string|optional|reset|lost|stolen|written|hidden"
    r"|sent|set|kept|case-sensitive|important|be|get|log|access|and|or|but|pretty|quite|always"
    r"|never|about|like|terrible|muy|trop|zu|[a-z]+(?:ed|ing|ly)|\w+n['’]t",
    re.IGNORECASE,
)
_DIGITS = re.compile(r"(?<![A-Za-z0-9+#_/-])(?<!\d\.)\d{4,19}+(?:[ -]\d{2,19}+){0,9}+(?![A-Za-z_])")
_ISSUER = re.compile(r"4|5[0-8]|2[2-7]|3[04-8]|6")
_OTHER_NUMBER = re.compile(
    r"\b(?:order|invoice|tracking|ticket|imei|isbn|serial|ref(?:erence)?|id)"
    r"(?: (?:id|no|number))?(?: is)?\W{0,4}$",
    re.IGNORECASE,
)


def redact(text: str) -> str:
    """Replace each credential and card number with "[redacted]"."""
    # A mark can bring a neighbour into a pattern's reach, so go on until nothing changes.
    for _ in range(4):
        before = text
        text = _KEYS.sub(_MARK, text)
        for pattern in (_IN_URL, _HEADER, _PHRASE, _PIN, _UNLABELLED, _LOGIN):
            text = pattern.sub(rf"\1{_MARK}", text)
        text = _DIGITS.sub(_hide_cards, _hide_named(text))
        if text == before:
            break
    return text


def _hide_named(text: str) -> str:
    kept, done, position = [], 0, 0
    while match := _NAMED.search(text, position):
        group = "quoted" if match["quoted"] else "bare"
        value = match[group] if match["quoted"] else match[group].rstrip(".,;?)}")
        position = match.start(group)
        if _is_secret(value, match):
            kept += [text[done:position], _MARK]
            done = position = position + len(value)
    return "".join([*kept, text[done:]])


def _is_secret(value: str, match: re.Match[str]) -> bool:
    if not value or value.startswith((_MARK, "$(", "${", "<", "{", "[", "os.", "process.env")):
        return False
    mixed = bool(re.search(r"\d", value) and re.search(r"[^\W\d]", value))
    if not (match["assigned"] or match["said"]):
        return mixed and len(value) >= (6 if match["password"] else 16)
    if match["assigned"] and (match["quoted"] or "=" in match["assigned"]):
        return True
    if match["password"]:
        return bool(match["quoted"]) or not _DESCRIBES.fullmatch(value.rstrip("!"))
    return (mixed and len(value) >= 8) or (len(value) >= 20 and value.isascii())


def _hide_cards(match: re.Match[str]) -> str:
    """A run of digit groups may hold a card among other numbers, such as its expiry."""
    if _OTHER_NUMBER.search(match.string[max(0, match.start() - 30) : match.start()]):
        return match[0]
    parts = re.split(r"([ -])", match[0])
    for first in range(0, len(parts), 2):
        for last in range(first, min(first + 9, len(parts)), 2):
            if _is_card(parts[first : last + 1 : 2]):
                parts[first : last + 1] = [_MARK] + [""] * (last - first)
                break
    return "".join(parts)


def _is_card(groups: list[str]) -> bool:
    digits = "".join(groups)
    if not (13 <= len(digits) <= 19 and digits.isdecimal() and _ISSUER.match(digits)):
        return False
    if any(len(group) not in (4, 6) for group in groups[:-1]):
        return False
    weighted = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(number // 10 + number % 10 for number in weighted) % 10 == 0
