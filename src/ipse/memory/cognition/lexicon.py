"""The English word classes that the grammar leans on. A word in none of them is still read."""

from ipse.text.dates import MONTHS, WEEKDAYS


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def either(choices: frozenset[str]) -> str:
    """The words as one group of a regular expression."""
    return f"(?:{'|'.join(sorted(choices))})"


PAST_OF = dict(
    pair.split(":")
    for pair in words(
        """was:be were:be had:have did:do went:go got:get made:make took:take came:come saw:see
        gave:give found:find told:tell became:become left:leave felt:feel brought:bring
        began:begin kept:keep held:hold wrote:write stood:stand heard:hear met:meet ran:run
        paid:pay sat:sit spoke:speak led:lead grew:grow lost:lose fell:fall sent:send built:build
        drew:draw broke:break spent:spend drove:drive bought:buy wore:wear chose:choose ate:eat
        drank:drink sold:sell taught:teach won:win flew:fly swam:swim sang:sing slept:sleep
        woke:wake rode:ride caught:catch threw:throw forgot:forget thought:think knew:know
        said:say tore:tear fought:fight learnt:learn quit:quit"""
    )
)
PARTICIPLE_OF = dict(
    pair.split(":")
    for pair in words(
        """been:be done:do gone:go gotten:get taken:take seen:see given:give begun:begin
        eaten:eat written:write spoken:speak grown:grow broken:break driven:drive flown:fly
        born:bear"""
    )
)
VERBS = frozenset(PAST_OF.values()) | words(
    """live work love like hate enjoy prefer adore dislike detest own play study use need want
    cook bake read watch listen walk hike climb cycle commute travel smoke volunteer collect
    paint knit manage rent train practise practice avoid believe miss plan start stop move stay
    visit code suffer struggle weigh earn dance lift care belong attend coach look turn try"""
)
MODALS = words("will would can could shall should may might must")
AUXILIARIES = MODALS | words("am is are was were be been being have has had do does did")
DETERMINERS = words("a an the my our your his her their its this that these those some any")
PREPOSITIONS = words(
    """in at on to for from with without by of as about into over under near since after before
    during until than between through around"""
)
FILLERS = words(
    """really very just actually also still so quite pretty absolutely totally honestly basically
    literally definitely truly too kinda currently now finally recently officially already even
    lol haha btw tbh fyi anymore nowadays lately though please again much well yeah ok okay oh"""
)
FREQUENCY = words("always usually often sometimes mostly normally generally mainly ever")
FIRST_PERSON = words("i my me mine myself we our ours us")
NEGATIONS = words("not no never nor neither without")
FUNCTION_WORDS = (
    AUXILIARIES
    | DETERMINERS
    | PREPOSITIONS
    | FILLERS
    | FREQUENCY
    | FIRST_PERSON
    | NEGATIONS
    | words(
        """you yours yourself he she they it him them there here and or but if then because when
        while what which who whom whose how why where 's all up out"""
    )
)
SMALL_TALK = words(
    """hi hello hey hiya yo thanks thank thx ty cheers bye goodbye goodnight good morning
    afternoon evening night great nice cool awesome perfect amazing wonderful lovely brilliant
    fine sure yes yep yup nope nah hmm hm wow sorry welcome got get see later soon sounds sound
    makes sense right appreciate appreciated help helps helped helpful lot lots bunch million
    agree understand know think guess mean idea alright ping pong test testing continue go going
    doing done works worked talk care take today one more thing things much glad hear exactly
    true back question try worries problem interesting noted gotcha day mind wait ready lmao omg
    hope thought said check best way needed useful quick another keep"""
)
TIME_WORDS = frozenset(MONTHS + WEEKDAYS) | words(
    """today yesterday tomorrow tonight morning afternoon evening night day week weekend month
    year every each daily weekly twice once last next ago time"""
)
PARTNERS = words("wife husband partner girlfriend boyfriend spouse fiance fiancee fiancé fiancée")
ONE_OF_A_KIND = PARTNERS | words("mother father boss manager landlord therapist doctor dentist")
_PETS = words("dog cat puppy kitten rabbit parrot horse hamster pet tortoise")
_FAMILY = PARTNERS | words(
    """mother father parents sister brother son daughter kid kids child children baby toddler
    twins grandma grandpa grandmother grandfather grandson granddaughter aunt uncle cousin niece
    nephew family ex stepson stepdaughter stepmother stepfather"""
)
COMPANIONS = (
    _FAMILY
    | ONE_OF_A_KIND
    | _PETS
    | words("friend colleague coworker neighbour neighbor roommate flatmate teacher client")
)
OCCUPATIONS = words(
    """nurse doctor teacher engineer developer programmer designer manager lawyer accountant
    analyst chef consultant scientist researcher professor lecturer architect electrician
    plumber carpenter mechanic pilot pharmacist dentist vet surgeon paramedic midwife therapist
    librarian journalist barista waiter waitress bartender cashier farmer firefighter officer
    recruiter translator receptionist psychologist physiotherapist assistant technician director
    ceo cto"""
)
ABSTRACTS = words(
    """fun free money myself hours minutes living fear hope peace denial constant chaos pain harmony
    least all times weekends scale speed it that this nothing"""
)
VERDICTS = words(
    """good great bad terrible awful hopeless useless lousy decent amazing rubbish amateur aspiring
    wannabe hard difficult easy weird long short common rare wrong"""
)
FEELINGS = words(
    """happy glad pleased delighted thrilled excited relieved proud sad upset disappointed
    devastated heartbroken angry furious livid annoyed frustrated scared terrified worried nervous
    stressed embarrassed mortified shocked exhausted"""
)
COLOURS = words("red blue green yellow black white grey gray silver orange purple pink brown")
# Nouns of which a person has one at a time, whatever fills them.
ATTRIBUTES = words(
    """name surname nickname age address email number phone birthday timezone zone job title role
    occupation employer company city hometown location pronouns salary budget rent weight height
    size type username handle major deadline editor"""
)
COUNTRIES = words(
    """america usa us uk england scotland wales ireland britain france germany spain portugal
    italy netherlands belgium switzerland austria poland norway sweden denmark finland iceland
    greece turkey russia ukraine india pakistan china japan korea vietnam thailand indonesia
    philippines australia zealand canada mexico brazil argentina chile colombia peru egypt
    nigeria kenya ghana morocco israel europe asia africa california texas florida oregon ohio
    colorado ontario states"""
)
PLACE_WORDS = COUNTRIES | words(
    """new san santa são sao saint st los las la el le rio fort port mount lake north south east
    west upper lower city town village beach springs falls bay hill hills heights island valley
    park bridge county coast street road avenue aires aviv kong lumpur keynes dhabi hague
    lanka"""
)
FIRM_WORDS = words(
    """inc ltd llc gmbh plc corp co company group labs lab freight logistics systems software
    technologies tech solutions consulting partners bank capital ventures studio studios media
    health hospital clinic foods motors energy industries insurance airlines shipping robotics
    analytics dynamics digital works agency pharma biotech networks holdings associates electric
    engineering design games publishing press ai google microsoft amazon apple meta netflix
    stripe spotify shopify ibm intel nvidia oracle uber airbnb tesla deloitte accenture siemens
    salesforce"""
)
TOOLS = words(
    """linux windows mac macos ubuntu debian arch android iphone ios python rust go java kotlin
    typescript javascript react vue postgres postgresql mysql sqlite vim neovim emacs vscode
    firefox chrome notion obsidian slack gmail github gitlab aws azure docker kubernetes
    graphql"""
)
