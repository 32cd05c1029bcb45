"""The voice model's tokens and function words. Stored voices depend on both."""

import re

_ENGLISH = """
a an the this that these those some any each every all both either neither no none another other
others such many much more most few less several various certain own same
i me my mine myself we us our ours ourselves you your yours yourself he him his she her it its
itself they them their themselves one someone something anything everything nothing anyone everyone
who whom whose which what when where why how whether while whereas although though because since if
unless until as than so yet but and or nor
of in on at by for with without within to from into onto upon about above across after against
along among around before behind between beyond despite down during like near off out over through
throughout toward towards under up via including regarding due based
am is are was were be been being have has had having do does did can could may might must shall
should will would cannot not never
i'm i've i'll i'd you're you've you'll you'd we're we've we'll it's that's there's here's what's
let's they're don't doesn't didn't isn't aren't wasn't can't won't wouldn't couldn't
here there now then also too very really quite rather just only even still already always often
sometimes usually typically generally especially particularly actually simply truly indeed perhaps
maybe probably likely certainly definitely absolutely highly relatively
however therefore thus hence moreover furthermore additionally overall ultimately finally first
firstly second secondly lastly next instead otherwise meanwhile nevertheless again well
yes yeah yep nope nah ok okay oh ah hmm hey hi hello wow sure please thanks thank sorry apologize
course dear friend sir madam great good glad happy hope lol haha gonna wanna kinda honestly
ye yer aye thee thou thy alas
let know think believe feel free need want try make get keep help note remember consider ensure
provide include use using used
important essential crucial key significant specific different following example examples summary
conclusion general main common additional potential possible unfortunately question questions
information ways things lot etc
"""
ENGLISH = frozenset(_ENGLISH.split())
FIRST_PERSON = frozenset({"i", "me", "my", "i'm", "i've", "i'll", "i'd"})

_CHINESE = frozenset(
    "的了是在我你您他她它们們这這那些吗嗎呢吧啊呀哦啦嘛哈嗯喵呗哟之乎者也矣焉吾汝而且但却卻"
    "就都很太还還又再才不没沒别別和与與或及以于於为為因所如若虽雖然则則即并並把被给給对對从從"
    "着过過得地要会會能可该該请請什么麼怎谁誰其此等每各更最私僕俺"
)
_SHORT_WORD = 3

_HAN = "\u3400-\u9fff\uf900-\ufaff"
# Python's \w leaves out vowel signs and accents, which would cut words of many scripts apart.
_SIGNS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0970-\u0dff"
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese, Khmer
_LETTER = rf"(?:[^\W\d_{_HAN}\u3040-\u30ff{_UNSPACED}]|[{_SIGNS}])"
# Scripts without spaces are cut into pieces about as long as their words.
TOKEN = re.compile(
    rf"({_LETTER}+(?:'{_LETTER}+)?|[{_HAN}]|[\u3041-\u309f]{{1,2}}|[\u30a1-\u30fa\u30fc]+"
    rf"|[{_UNSPACED}]{{1,4}})|(\d+|\*\*|\.\.\.|--|[^\w\s\u200c\u200d])"
)


def grammar(word: str, *, english: bool) -> str | None:
    """The part of a lower-case word that shows manner, or None if it shows only the subject."""
    if english:
        return word if word in ENGLISH else None
    first = word[0]
    if "\u3400" <= first <= "\u9fff" or "\uf900" <= first <= "\ufaff":
        return word if word in _CHINESE else None
    if "\uac00" <= first <= "\ud7a3":
        return word[-1]  # Korean puts particles and politeness in a word's last syllable.
    # In any language the commonest words are the shortest, and they are its grammar.
    return word if len(word) <= _SHORT_WORD else None
