"""The commonest rules in six other languages, put into English word for word.

Whatever a glossary does not know stays as it is, and so keeps the clause from being checked.
"""

import re
from collections.abc import Iterator

from ipse.drift.rules.normal_form import PICTURES, QUOTES

CONDITIONS = (
    r"\b(?:wenn|außer|ausser|sofern|möglichst|meist\w*|si|sauf|quand|lorsqu\w*|cuando|salvo|excepto"
    r"|quando|exceto|caso|se|menos que|ser que|moins qu\w*)\b"
    r"|如果|除非|除了|时|若|尽量|默认|一般|場合|とき|時|なら|たら|以外|限り|なるべく|基本|原則"
)
SCOPES = (
    r"\b(?:im|auf|bei|beim|für|dans|sur|pour|avec|en|para|con|sobre|em|na|nos|nas|com)\b|[在中里で]"
)

_Q = f"({QUOTES}|{PICTURES})"
_GLOSSARIES = {
    "German": (
        (r"(?:ich )?(?:verwende|benutze|nutze) (?:nie|niemals|keine?)", "never use"),
        (r"(?:ich )?sage? (?:nie|niemals|nicht)", "never say"),
        (r"(?:keine?|niemals|nie) (.+) (?:verwenden|benutzen|sagen)", r"no \1"),
        (rf"lass (?:das )?{_Q} weg", r"never say \1"),
        (
            r"(?:ich )?(?:antworte|schreibe?|sprich)( immer| stets| nur)?(?: auf| in| mit)?",
            "reply in",
        ),
        (r"(?:unterschreibe?|signiere)(?: immer)? mit", "sign with"),
        (r"beende jede (?:antwort|nachricht) mit", "end with"),
        (r"beginne jede (?:antwort|nachricht) mit", "start with"),
        *{
            "keine?|ohne|vermeide": "no", "und": "and", "oder": "or", "das wort": "the word",
            "höchstens|maximal|nicht mehr als": "at most", "mindestens": "at least",
            "pro (?:antwort|nachricht)": "per reply", "eine?[mn]?": "1", "zwei": "2", "drei": "3",
            "sätzen?|satz": "sentences", "wörtern?|worten?": "words", "zeichen": "characters",
            "absätzen?": "paragraphs", "tabellen": "tables", "listen|aufzählungen": "lists",
            "überschriften": "headings", "ausrufezeichen": "exclamation marks",
            "kleinbuchstaben": "lowercase", "deutsch": "German", "englisch": "English",
        }.items(),
    ),
    "French": (
        (r"(?:je )?n'utilise[sz]? (?:jamais|pas)(?: de| d'| d(?='))?'?", "never use "),
        (r"(?:je )?ne (?:dis|dites) (?:jamais|pas)|passe-toi des", "never say"),
        (r"(?:pas|jamais) d(?:e|'?)|sans|aucune?", "no "),
        (
            r"(?:je )?(?:répond(?:s|ez|re)|écris|parle)(?: toujours| uniquement)?(?: en)?",
            "reply in",
        ),
        (r"signez?(?: toujours)? (?:avec|par)", "sign with"),
        (r"terminez?(?: toujours| chaque (?:réponse|message)) par", "end with"),
        (r"commencez?(?: toujours| chaque (?:réponse|message)) par", "start with"),
        *{
            "et": "and", "ou|ni(?: de)?": "or", "le mot": "the word", "au plus|au maximum": "max",
            "moins de": "under", "au moins": "at least", "par (?:réponse|message)": "per reply",
            "une?": "1", "deux": "2", "trois": "3", "phrases?": "sentences", "mots": "words",
            "caractères": "characters", "paragraphes?": "paragraphs", "émojis?": "emoji",
            "tableaux": "tables", "listes(?: à puces)?": "lists", "minuscules": "lowercase",
            "points? d'exclamation": "exclamation marks",
            "français": "French", "anglais": "English",
        }.items(),
    ),
    "Spanish": (
        (r"(?:no|nunca|jamás) (?:uses?|usar|uso|utilices)", "never use"),
        (r"(?:no|nunca|jamás) (?:digas?|decir|digo)", "never say"),
        (
            r"(?:siempre )?(?:respond(?:e|o|er)|escribe|habla)(?: siempre| solo)?(?: en| con)?",
            "reply in",
        ),
        (r"firma(?: siempre)? con", "sign with"),
        (r"termina(?: siempre| cada (?:respuesta|mensaje)) con", "end with"),
        (r"(?:empieza|comienza)(?: siempre| cada (?:respuesta|mensaje)) con", "start with"),
        *{
            "nunca|sin|nada de": "no", "y": "and", "o|ni": "or", "la palabra": "the word",
            "(?:como |un )?máximo(?: de)?": "max", "menos de": "under", "al menos": "at least",
            "por (?:respuesta|mensaje)": "per reply", "una?": "1", "dos": "2", "tres": "3",
            "frases?|oraci(?:ón|ones)": "sentences",
            "palabras": "words", "caracteres": "characters",
            "párrafos?": "paragraphs", "tablas": "tables", "listas": "lists",
            "signos de exclamación": "exclamation marks", "minúsculas": "lowercase",
            "español|castellano": "Spanish", "inglés": "English",
        }.items(),
    ),
    "Portuguese": (
        (r"(?:não|nunca|jamais) (?:use|usar|uso|utilize)", "never use"),
        (r"(?:não|nunca|jamais) (?:diga|dizer|digo)", "never say"),
        (
            r"(?:sempre )?(?:respond(?:a|o|er)|escreva|fale)(?: sempre| apenas)?(?: em| com)?",
            "reply in",
        ),
        (r"assine(?: sempre)? com", "sign with"),
        (r"termine(?: sempre| cada (?:resposta|mensagem)) com", "end with"),
        (r"comece(?: sempre| cada (?:resposta|mensagem)) com", "start with"),
        *{
            "nunca|sem": "no", "e": "and", "ou|nem": "or", "a palavra": "the word",
            "(?:no )?máximo(?: de)?|até": "max", "menos de": "under", "pelo menos": "at least",
            "por (?:resposta|mensagem)": "per reply", "uma?": "1", "dois|duas": "2", "três": "3",
            "frases?": "sentences", "palavras": "words", "caracteres": "characters",
            "parágrafos?": "paragraphs", "tabelas": "tables", "listas": "lists",
            "pontos de exclamação": "exclamation marks", "minúsculas": "lowercase",
            "português(?: do brasil| brasileiro)?": "Portuguese", "inglês": "English",
        }.items(),
    ),
}  # fmt: skip
_UNSPACED_GLOSSARIES = {
    "Chinese": (
        ("(?:每[次条个]|所有)?(?:回复|回答|消息)(?:都|必须)*(?=不|最多|控制|以|用)|请", ""),
        (rf"(?:总是|始终)?[以用] ?{_Q} ?(?:结尾|结束)", r"end with \1"),
        (rf"(?:总是|始终)?[以用] ?{_Q} ?开头", r"start with \1"),
        (r"控制在 ?(\w+?) ?(个?字|句话?)以?内", r"at most \1 \2"),
        (
            "(?:始终|总是|永远|一律|必须|只)?使?用(中文|简体中文|英文|英语)(?:回复|回答|交流)?",
            r"reply in \1",
        ),
        ("(?:永远|绝对)?(?:不要|禁止|严禁|不得|绝不|从不|不|别)(?:使用|用|说)", "never use"),
        *{
            "(?:不要|不得|不)超过|最多": "at most", "禁止": "no", "^语言[:：]": "reply in",
            "[，、]": ",", "[或和]": "or",
            "表情符号|表情": "emoji", "表格": "tables", "列表": "lists",
            "感叹号": "exclamation marks", "句话?": "sentences", "个?段落?": "paragraphs",
            "个?字": "characters",
            "(?:简体)?中文": "Chinese", "英[文语]": "English",
            "一": "1", "两": "2", "三": "3", "五": "5",
        }.items(),
    ),
    "Japanese": (
        ("(?:返信|返答|回答)は|必ず|常に|絶対に?|決して|(?:こと|ください|下さい)$", ""),
        (
            r"([^、]+?) ?[はをと] *(?:(?:使わ|使用し|言わ)ないで?|使いません|(?:使用)?禁止)",
            r"never use \1",
        ),
        (
            "(日本語|英語)で *(?:返信|返答|回答|応答|答え|話)(?:する|します|して|る|て|す)",
            r"reply in \1",
        ),
        (r"(\d+) ?(文字|文|行)以内(?:で答え[るて]|に(?:する|して)|で)?", r"at most \1 \2"),
        (rf"(?:最後に|末尾に) *{_Q} ?を[付つ]け[るて]", r"end with \1"),
        (rf"語尾に *{_Q} ?を[付つ]け[るて]", r"include \1"),
        *{
            "、": ",", "や": "or", "絵文字": "emoji",
            "箇条書き": "bullet points", "見出し": "headings",
            "マークダウン": "markdown", "感嘆符": "exclamation marks", "文字": "characters",
            "文": "sentences", "行": "lines", "日本語": "Japanese", "英語": "English",
        }.items(),
    ),
}  # fmt: skip


def translations(sentence: str) -> Iterator[str]:
    """The sentence as each glossary that recognises some of it would have it."""
    glossaries = [(g, r"\b(?:{})\b") for g in _GLOSSARIES.values()]
    if not sentence.isascii():
        glossaries += [(g, "{}") for g in _UNSPACED_GLOSSARIES.values()]
    for glossary, frame in glossaries:
        text = sentence
        for foreign, english in glossary:
            # \b does not see the edge of a mask character, which is not a letter.
            source = foreign if _Q in foreign else frame.format(foreign)
            text = re.sub(source, f" {english} ", text, flags=re.IGNORECASE)
        if text != sentence:
            yield " ".join(text.split()).replace(" ,", ",").strip(", ")
