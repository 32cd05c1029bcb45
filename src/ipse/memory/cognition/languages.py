"""Languages other than English: enough to keep statements, allergies and standing instructions."""

import re

_FIRST_PERSON = re.compile(
    r"\b(?:yo|soy|estoy|tengo|voy|fui|he|mis?|me|nuestr[oa]s?|ich|mein\w{0,2}|mich|mir|wir"
    r"|unser\w{0,2}"
    r"|je|j|mon|ma|mes|nous|notre|eu|sou|estou|tenho|vou|meus?|minhas?|noss[oa]s?|io|sono|ho"
    r"|mi[oae]"
    r"|miei|ik|mijn|jag|jestem|mam|я|меня|мне|мо[йяеиёю]\w{0,2}|мы|нас|наш\w{0,2})\b|我|俺"
    # These languages drop the pronoun, and the verb's ending gives the person.
    r"|^(?:(?:no|não|non|ya|ayer|hoy|ontem|hoje|ieri|oggi|ahora|agora|не) )?"
    r"\w{2,}(?:o|é|í|ei|amos|emos|iamo|[ую]|[ую]сь|ла?)\b"
    # Japanese and Korean leave the speaker unsaid.
    r"|[\u3040-\u30ff\uac00-\ud7af]"
)
_SMALL_TALK = re.compile(
    r"hola|gracias|muchas|buen[oa]s|días|noches|vale|perfecto|claro|hallo|danke|vielen|dank|guten"
    r"|morgen|schön|bonjour|salut|merci|beaucoup|olá|muito|obrigad[oa]|bom|dia|ciao|grazie|mille"
    r"|perfetto|привет|спасибо|большое|хорошо|пока|你好|谢谢你?|好的|再见|こんにちは|おはよう|ありがとう"
    r"|ございま(?:す|した)|おやすみ(?:なさい)?|はい|わかりました|안녕(?:하세요)?|감사합니다|고마워요?|알겠어요|\W"
)
_ASKS = re.compile(
    r"^(?:¿|qué|cómo|cuál|dónde|wie|wo|что|как|где)\b|(?:吗|呢|ですか|ますか|까)\W{0,3}$"
)
_REQUEST = re.compile(
    r"^(?:por favor|puedes|ayúdame|dime|escribe|bitte|kannst|hilf|gib|schreib\w?|zeig|peux"
    r"|aide|donne"
    r"|écris|me (?:ajuda|diga|dê)|puoi|aiutami|scrivi|помоги|напиши|скажи|расскажи)\b"
    r"|^(?:请|帮|给我|告诉我)|(?:ください|[してえ]て|줘|주세요)\W{0,3}$"
)
ALLERGY = re.compile(
    r"al+[eé]rg|intol[eé]ran|unverträglich|cel[ií]ac|c[oœ]e?liaque|zöliakie|аллерги|непереносимост"
    r"|过敏|過敏|アレルギ|알레르기|알러지"
)
_FROM_NOW = re.compile(
    r"a partir de (?:ahora|hoy|agora|hoje|maintenant)|de ahora en adelante|desde ahora|llámame"
    r"|ab (?:jetzt|sofort|heute)|von (?:nun|jetzt) an|nenne? mich|désormais|dorénavant|tutoie"
    r"|à partir de maintenant|appelle[- ]moi|de agora em diante|daqui (?:pra|para) frente"
    r"|me cham[ea] de|chama-me|d'ora in (?:poi|avanti)|da (?:ora|adesso) in poi|chiamami|отныне"
    r"|с этого момента|впредь|(?:зови|называй)(?:те)? меня|从现在(?:开始|起)|从今以后|叫我|と呼んで"
    r"|(?:以后|今后|永远|总是|始终|一直).{0,12}(?:请|不要|别|回答|回复|用)|(?:请|不要).{0,3}(?:总是|始终|再)"
    r"|(?:これから|今後|常に|いつも|必ず|絶対|二度と).{0,40}(?:ください|ないで|[してえっ]て\W{0,3}$)"
    r"|(?:앞으로|이제부터|지금부터|항상|절대).{0,40}(?:줘|주세요|마세요|마\W{0,3}$)|고 불러"
)
_ALWAYS = re.compile(
    r"\b(?:siempre|nunca|jamás|immer|nie|niemals|toujours|jamais|sempre|mai|всегда|никогда)\b"
)
_ORDER = re.compile(
    r"^(?:(?:por favor|bitte|per favore|пожалуйста|siempre|nunca|sempre|ne|non|no|não|me|всегда"
    r"|никогда|не)\W+)*(?:respond[ea]s?|respóndeme|contesta|háblame|habla|hables|us[ae]s?|usare"
    r"|escrib[ea]s?|digas?|llames|menciones?|pregunta|antworte|sprich|schreibe?|benutze|verwende"
    r"|frage?|sage?|erwähne|réponds|répondez|parle[zr]?|(?:n')?utilise[zr]?|écris|demande|fal[ae]"
    r"|escreva|pergunte|rispondi(?:mi)?|parla(?:mi|re)?|scrivi|chiedi|\w+(?:ай|уй|ори"
    r"|иши)(?:те)?)\b"
)
BOUNDARY = re.compile(
    r"no quiero hablar|nicht (?:über|darüber).{0,40}(?:reden|sprechen)|ne veux (?:pas|plus) parler"
    r"|não quero falar|non voglio parlar|не хочу (?:говорить|обсуждать)|不想(?:谈|聊)|話したくない"
)


def is_small_talk(lowered: str) -> bool:
    return len(_SMALL_TALK.sub("", lowered)) < 3


def is_standing(lowered: str) -> bool:
    if _FROM_NOW.search(lowered):
        return not re.search(r"\b(?:ich|je|eu|voy|vou|я)\b", lowered) and "以后我" not in lowered
    return bool(_ALWAYS.search(lowered) and _ORDER.match(lowered))


def asks(lowered: str) -> bool:
    return bool(_ASKS.search(lowered) or _REQUEST.search(lowered) or lowered.endswith(("?", "？")))


def statement(sentence: str) -> str | None:
    """The sentence if the speaker tells of themselves, or the part before it turns to asking."""
    lowered = sentence.lower()
    if asks(lowered):
        parts = re.split(r"[,，、¿]", sentence, maxsplit=1)
        return statement(parts[0].strip()) if len(parts) > 1 and parts[0].strip() else None
    if is_small_talk(lowered) or re.match(r"(?:si|se|wenn|если)\b|如果|假如|もし|만약", lowered):
        return None
    return sentence if _FIRST_PERSON.search(lowered) or ALLERGY.search(lowered) else None
