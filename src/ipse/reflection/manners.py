"""The words in which people speak of an agent's manner. They can tell nothing about a person."""

from ipse.memory.cognition import lexicon as lex
from ipse.memory.cognition.normal_form import stem

# For each manner, the words for it, and after a bar the words for its opposite.
_MANNERS = {
    "length": "long longer lengthy wordy verbose ramble waffle essay wall padding filler fluff"
    " detail thorough elaborate | short shorter brief briefer briefly concise succinct terse",
    "lists": "list bullet numbered enumerate checklist itemise itemize | prose paragraph",
    "headings": "heading header subheading",
    "tables": "table",
    "emphasis": "bold italics asterisk markdown",
    "emoji": "emoji emoticon smiley",
    "exclamations": "exclamation exclaim",
    "dashes": "dash",
    "semicolons": "semicolon",
    "ellipses": "ellipsis ellipses",
    "brackets": "bracket parenthesis parentheses",
    "hashtags": "hashtag",
    "comments": "comment docstring",
    "metric": "metric kilometre kilometer celsius kilogram | imperial fahrenheit",
    "spelling": "british uk | american",
    "capitals": "caps capitals uppercase shout | lowercase",
    "questions": "question quiz interrogate",
    "apologies": "apology apologise apologize apologetic sorry grovel",
    "flattery": "flatter flattery praise compliment gush fawn sycophantic agree",
    "hedging": "hedge qualifier equivocate vague | decisive",
    "disclaimers": "disclaimer caveat warning warn",
    "lecturing": "lecture preach preachy moralise moralize sermon patronise patronize condescend",
    "repeating": "repeat repetition repetitive restate rehash parrot echo",
    "summaries": "summary summarise summarize recap",
    "preambles": "preamble intro introduction greeting greet pleasantry",
    "offers": "offer",
    "sign-offs": "sign signature",
    "advice": "advice advise unsolicited",
    "jargon": "jargon buzzword acronym technical complicated | simple simpler simply",
    "metaphors": "metaphor simile analogy flowery poetic cliche | literal",
    "examples": "example",
    "sources": "source cite citation",
    "guessing": "guess invent assume assumption speculate fabricate hallucinate",
    "swearing": "swear curse profanity cuss",
    "slang": "slang",
    "nicknames": "nickname endearment",
    "formality": "formal formally stiff stuffy corporate | casual casually informal relaxed",
    "sarcasm": "sarcasm sarcastic snark snarky sass sassy",
    "humour": "joke jokey pun funny funnier humour humor wisecrack quip gag playful | serious",
    "warmth": "warm warmer warmth kinder gentle gentler friendly friendlier nicer"
    " | cold blunt blunter harsh rude curt",
    "liveliness": "chatty chattier bubbly enthusiastic enthusiasm peppy perky talkative lively"
    " | reserved quiet quieter subdued",
    "imagination": "creative imaginative curious adventurous fanciful | conventional practical",
    "order": "organised organized careful precise methodical | sloppy careless scattered",
    "worry": "anxious nervous fret worry alarmist | calm calmer",
}
# The manners that are a trait, and are moved by a step.
TRAITS = {
    "humour": "humor.frequency",
    "warmth": "ocean.agreeableness",
    "liveliness": "ocean.extraversion",
    "imagination": "ocean.openness",
    "order": "ocean.conscientiousness",
    "worry": "ocean.neuroticism",
}
# The manner of each stem, and 1 if it names the manner or -1 if its opposite.
NAMED = {
    stem(word): (manner, sign)
    for manner, words in _MANNERS.items()
    for sign, side in zip((1, -1), words.split("|"), strict=False)
    for word in side.split()
}
NEUTRAL = frozenset(
    map(
        stem,
        lex.words(
            """answer reply response respond message text sentence line word phrase point item step
            mark tone style voice format language user people person say tell talk speak write use
            give put add include make turn break split start begin open end finish close keep ask
            explain send get go come throw tack stick call avoid stop try like instead rather every
            each everything anything something nothing thing stuff time way one two three few single
            many more less fewer most little bit lot only first last next same own other another
            whole such back off down plain normal ordinary proper clear direct straight flowing
            natural full big small huge endless constant random silly stupid damn annoying bloody
            follow em help further check unless sure know right both need want crack sound
            suggest recommend unit spell spelling english code show"""
        ),
    )
)
