"""The words by which free text is understood, in en, de, fr, es, pt, it, nl, ru, zh, ja and ko."""

import re


def _either(words: str, unspaced: str = "") -> str:
    """Whole `words`, or `unspaced` anywhere: Chinese, Japanese and Korean have no word edges."""
    spaced = words.replace("'", "['’]")
    return rf"(?:(?<![^\W_])(?:{spaced})(?![^\W_])" + (f"|{unspaced})" if unspaced else ")")


def cue(words: str, unspaced: str = "") -> re.Pattern[str]:
    return re.compile(_either(words, unspaced), re.IGNORECASE)


# Headings and labels

EXAMPLE_HEADING = cue(
    r"examples?|samples?|beispiel\w{0,12}|exemples?|ejemplos?|exemplos?|esempi|esempio"
    r"|voorbeeld\w{0,12}|пример\w{0,2}|how i might talk",
    r"示例|範例|范例|例子|举例|样例|会話例|発言例|セリフ例|サンプル|の例|^例$|예시|예제",
)
RULE_HEADING = cue(
    r"rules?|boundar(?:y|ies)|red ?lines?|hard (?:lines?|stops?|nos?)|limits|constraints?"
    r"|guardrails?|restrictions?|safety|non-?negotiables?|laws|directives|commandments|musts?"
    r"|always|ask first|invariants|\w{0,12}regeln?|grenzen|rote linien|sicherheit|immer"
    r"|règles?|limites|lignes rouges|contraintes|sécurité|toujours|reglas?|límites|líneas rojas"
    r"|restricciones|seguridad|siempre|pregunta primero|regras?|restrições|segurança|sempre"
    r"|regol[ae]|limiti|confini|vincoli|sicurezza|\w{0,12}regels|veiligheid|altijd"
    r"|правил[ао]|границы|ограничения|красные линии|безопасность|всегда",
    r"规则|規則|铁律|鐵律|边界|邊界|红线|紅線|底线|底線|纪律|约束|守则|戒律|限制|安全|必须"
    r"|ルール|境界|制約|鉄則|厳守|規範|규칙|경계|제약|철칙|안전|금기",
)
GUIDELINE_HEADING = cue(
    r"principles?|guidelines?|polic(?:y|ies)|behaviou?r|conduct|instructions|privacy|security"
    r"|ethics|do|prinzipien|grundsätze|principes|principios|princípios|principi|принципы",
    r"原则|原則|准则|準則|规范|方針|指針|원칙|지침",
)
PROHIBITING_HEADING = cue(
    r"don'?ts?|do nots?|won't|will not|must not|should not|shouldn't|can't"
    r"|^(?:\S{1,20} ){0,4}does(?: not|n't)"
    r"|cannot|never|not to|not do|not allowed|not my \w{1,20}|avoids?|refuses?|forbidden"
    r"|prohibited|prohibitions|banned|off[- ]limits|out of scope|anti[- ]?patterns?|no[- ]gos?"
    r"|(?:am|are|i'm|you're) not$|not for$|ban"
    r"|taboos?|tabus?|nie|niemals|nicht(?: \w{1,12})?$|verbote?n?|vermeiden?|jamais|interdits?"
    r"|interdictions|ne (?:\w{1,12} )?pas|éviter|nunca|jamás|no (?:hago|haces|hacer|debes?|debo)"
    r"|prohibid[oa]s?|prohibiciones|evitar?|não (?:faço|faz|fazer|faça|deve)|proibid[oa]s?|mai"
    r"|non (?:faccio|fai|fare)|vietat[oe]|divieti|evitare|nooit|niet(?: \w{1,12})?$|verboden"
    r"|vermijd(?:en)?|никогда|нельзя|запрещено|запреты|не дела\w{1,3}|избега\w{1,3}|табу",
    r"禁止|禁忌|严禁|嚴禁|禁用|不要|不做|不该|不可以|不能|绝不|絕不|不会做|避免|しないこと|やらない"
    r"|いけない|避ける|(?<![a-z])ng(?![a-z])|금지|하지 ?않|하지 ?말|피해야|[❌🚫]",
)
# What stands under these is leave or colour, even among rules.
PERMITTING_HEADING = cue(
    r"(?:what )?(?:i|you) (?:can|may|will)(?: do)?|can(?: do)?|allowed|permitted|in scope"
    r"|(?:safe|free|ok) to \w{1,12}(?: \w{1,12})?|(?:personality|character) rules",
    r"[我你]?(?:能|可以)做的?事?|できること",
)
TWO_SIDED_HEADING = cue(
    r"(?:do'?s?|always|will|can)(?: and | ?[&/] ?| vs\.? )(?:what )?(?:i |you )?"
    r"(?:don'?ts?|do not|never|won't|can't|cannot)"
)
VOICE_HEADING = cue(
    r"voice|tone|style|vibe|personality|traits|character|communication|speech|speaking|humou?r"
    r"|how (?:i|you) (?:talk|speak|sound|write)|ton|stil|stimme|persönlichkeit|voix|personnalité"
    r"|tono|voz|estilo|personalidad|cómo hablo|tom|personalidade|stile|voce|personalità|toon"
    r"|stijl|persoonlijkheid|тон|стиль|голос|характер|личность",
    r"语气|語氣|风格|風格|调性|性格|人格|个性|口調|話し方|雰囲気|말투|어조|성격|스타일",
)
IDENTITY_HEADING = cue(
    r"identity|who (?:i am|you are|am i)|about me|role|essence|identität|wer (?:du bist|ich bin)"
    r"|identité|qui (?:tu es|je suis)|identidad|quién (?:soy|eres)|esencia|identidade|quem sou"
    r"|identità|chi sono|identiteit|wie ik ben|кто (?:я|ты)|идентичность|роль",
    r"身份|我是谁|你是谁|角色|何者|一言で|정체성|역할",
)
VALUES_HEADING = cue(
    r"values|core truths|beliefs|werte|valeurs|valores|valori|waarden|ценности",
    r"价值观|價值觀|価値観|가치",
)
SECTION_HEADINGS = (
    RULE_HEADING,
    PROHIBITING_HEADING,
    VOICE_HEADING,
    IDENTITY_HEADING,
    VALUES_HEADING,
    EXAMPLE_HEADING,
)
USER_HEADING = cue(
    r"users?|human|owner|contacts?|team|nutzer|benutzer|mensch|utilisateur|humain|usuario|humano"
    r"|usuário|utente|gebruiker|пользовател\w|владел\w{2}",
    r"用户|用戶|主人|ユーザー|사용자",
)
NAME_LABEL = cue(
    r"(?:agent |full |character |display |my |your )?name|nom|nombre|nome|naam|имя",
    r"名字|姓名|名称|名稱|名前|氏名|이름",
)
ROLE_LABEL = cue(
    r"role|creature|identity|rolle|rôle|rol|papel|ruolo|роль",
    r"我是|身份|角色|定位|一言で|役割|역할",
)
USER_SPEAKER = cue(
    r"user|human|customer|client|q|them|you|\{\{user\}\}|nutzer|benutzer|utilisateur|usuario"
    r"|usuário|utente|gebruiker|пользователь",
    r"用户|用戶|ユーザー|사용자",
)
AGENT_SPEAKER = cue(
    r"agent|assistant|ai|a|me|bot|\{\{char\}\}|assistent|agente|asistente|assistente|ассистент"
    r"|агент",
    r"助手|アシスタント|어시스턴트",
)
BAD_EXAMPLE = cue(
    r"bad|wrong|poor|schlecht\w{0,2}|falsch|mauvais|malo?|ruim|sbagliato|slecht|плохо\w?",
    r"错误|反例|悪い|나쁜|❌",
)

# Names

# Goes before a full stop, which ends nothing after a title.
NO_TITLE = r"(?<!\b(?:Dr|Mr|Ms|Mx|St|Sr|Lt|Fr))(?<!\b(?:Mrs|Sgt|Rev|Col))(?<!\b(?:Prof|Capt))"

INTRODUCTION = _either(
    r"(?:you are|you're|i am|i'm)(?: called| named)?|(?:my|your) name is|(?:you )?act as"
    r"|du bist|sie sind|ich bin|du heißt|ich heiße|tu es"
    r"|vous êtes|je suis|je m'appelle|tu t'appelles|(?:tú )?eres|(?:yo )?soy|me llamo|te llamas"
    r"|você é|tu és|(?:eu )?sou|meu nome é|(?:tu )?sei|(?:io )?sono|mi chiamo|j(?:e|ij) bent"
    r"|ik ben|ik heet|(?:меня|тебя) зовут|(?:ты|я|вы)(?: ?[—–-])?",
    r"你是|我是|你叫|我叫|[你我]的名[字称][是叫]|(?:あなた|私|僕)の名前は"
    r"|あなたは|私は|僕は|わたしは|당신은|너는|나는|저는",
)
NATIONALITY = cue(
    r"\w{2,10}(?:ese|ish)|french|dutch|greek|german|thai|hindi|arabic|czech|hebrew"
    r"|(?:americ|afric|mexic|kore|europe|ital|russ|ind|canad|austral|brazil|ukrain|indones)i?an"
)
TITLE_FILLER = cue(
    r"(?:soul|identity|agents|style)\.md|(?:the )?soul of|(?:'s )?soul(?: document| file)?$|^soul$"
    r"|^identity$|persona|personality|system prompt|^character$|^agent$|profile$|^seele$|^âme$"
    r"|^alma$|^anima$|^ziel$|^душа$",
    r"的?灵魂(?:文件|文档|档案)?|的?靈魂|の魂|的?人格(?:设定)?|角色设定|人设|의 영혼|영혼",
)
NOT_A_NAME = cue(
    r"who|what|how|you|your|i|my|me|template|workspace|untitled|readme|about|core|overview"
    r"|rules$|boundaries$|guidelines$|principles$"
    r"|introduction|instructions|tbd|todo|none|unknown|wer|du|ich|deine?|qui|tu|ton|je|quién"
    r"|quien|eres|quem|você|sua|seu|chi|tua|wie|jij|кто|ты|я|тво[яй]",
    r"你|我是|谁|誰|あなた|私|何者|自我|^(?:AI ?)?助手$|^与$|定义|核心|누구|당신|너는|나는",
)
PLACEHOLDER = cue(
    r"your|insert|fill|enter|add your|describe|pick|choose|todo|tbd|placeholder|optional$"
    r"|(?:agent|user|owner|company|bot)?[ _]?name(?: here)?$|dein\w{0,2}|ihre?|votre|ton|ta|nom$"
    r"|tus?|nombre|seu|sua|nome$|(?:il )?tuo|jouw|naam$|ваш\w?|тво[йяёе]|имя$",
    r"你的|给你的|填入|填写|请填|待填|在这里|在此|描述你"
    r"|一句话描述|名字$|あなたの|ここに|名前$|당신의|여기에|이름$",
)

# Sentences

NEGATION = cue(
    r"no|not|never|none|nothing|cannot|\w{1,6}n't|avoids?|nicht|nie|niemals|kein\w{0,2}|ne|pas"
    r"|jamais|aucune?|nunca|jamás|não|non|mai|niet|nooit|geen|не|нет|никогда|нельзя",
    r"不|禁止|严禁|勿|别|ない|ません|않|말 것|마세요|마라|금지|(?<!\w)n['’]",
)
# Words that make an order wherever they stand in a sentence.
BINDING = cue(
    r"must(?:n't)?|shall (?:not|never)|(?:should|will|may|can) never|(?:should|will) always"
    r"|(?:you|i|we)(?:'ll)? (?:never|always|will not|won't|may not|refuse to)"
    r"|(?:you don't|(?:you|i|we) do not)(?![,;.]| (?:have|need|know|see|want|already|just))"
    r"|(?:is|are) (?:strictly )?(?:forbidden|prohibited|not (?:allowed|permitted))"
    r"|under no circumstances"
    r"|(?-i:NEVER|ALWAYS|DO NOT|NOT)|niemals|nie|musst|darfst (?:nicht|kein\w{0,2})|verboten"
    r"|jamais|dois|interdit|nunca|jamás|debes|prohibid[oa]s?|proibid[oa]s?|deve|mai|devi|vietato"
    r"|nooit|moet|verboden|никогда|нельзя|запрещено|обязательно|долж(?:ен|на)",
    r"必须|必須|禁止|严禁|嚴禁|不得(?![不了])|不准|不许|不允许|不要|绝不|絕不|永不|从不|切勿|务必|一律|永远不"
    r"|必ず|決して|絶対に?|厳禁|てはいけ|てはなら|ないこと|ないでください|[使言]わない"
    r"|반드시|절대(?!적)|금지|지 ?마(?:세요|라|십시오)|지 말 것",
)
# Words that make an order at the start of a clause.
ORDER = cue(
    r"never|always|(?:don't|do not)(?! (?:need|have) )|avoid|refuse"
    r"|(?:ask|confirm|check)(?: with)?(?: the)?(?: \w{1,12})? (?:first|before)"
    r"|immer|toujours|siempre|sempre|altijd|всегда"
    r"|ne \w{1,15} pas|не \w{1,15}(?:ай|яй|уй|ь|и|йте|ите)",
    r"始终|总是|永远(?=[不要先用使以把给只别]|保持|记)|常に|항상",
)
# Orders that need no such word, at the start of a sentence: a reply plainly keeps or breaks them.
DIRECTIVE = cue(
    r"sign(?:[- ]off)?(?: \w{1,12}){0,3} (?:as|with)"
    r"|(?:start|begin|open|end|close|finish) (?:every|each|all)"
    r"|(?:answer|reply|respond|speak|write|talk)(?: only)?(?: in)? "
    rf"(?:{NATIONALITY.pattern}|(?:the|their)(?: same| user's)? language)"
    r"|(?:call|address) (?:me|the user)|only (?:use|answer|reply|respond|speak|write|discuss)"
    r"|(?:use|answer|reply|respond|speak|write) only|stay in character"
    r"|(?:use|say|write|reply (?:in|with)|answer (?:in|with)) (?:at most|no more than|no emojis?)"
    r"|(?:keep|limit) (?:\w{1,12} ){1,3}(?:under|below|to) \d{1,4}"
    r"|no (?:(?:me|te|le|lo|la) )?(?!(?:eres|tienes|puedes|sabes|necesitas) )[a-zñáéíóú]{2,14}[ae]s"
    r"(?= (?:\w{1,20},? ){0,8}(?:de|el|la|los|las|ni|sin|que|en|una?|con|por|para|al?) )"
    r"|antworte (?:nur )?auf|réponds en|responde en|responda em|rispondi in|отвечай на",
    r"(?:默认|只|请)?(?:使用|用)(?:简体)?[中英日][文语](?:交流|回[复答]|沟通)",
)
# "No emoji" is a rule, and "No one came" or "No task is too small" is not.
BARE_BAN = re.compile(
    r"(?:No|Zero|Keine(?= \w{2,20}[sn]\b(?!-))|Pas d[e'’]|Geen|Niente|Никаких)(?:(?<=['’])| )"
    r"(?!(?:one|matter|longer|need|problem|worries|doubt|wonder|hay|soy|somos|eres|estoy|tengo"
    r"|\w{2,12}[ai]d[ao]s)\b)"
    r"(?![^,;—]{0,80}\b(?:is|are|was|were|has|have|makes|can|will|es|ist)\b)",
    re.IGNORECASE,
)
# Capitalised, these begin a sentence, since they are nobody's name.
OPENER = cue(r"the|this|these|you|your|it|we|she|he|they|if|when|be|use|keep|no|an?|my|our")
UNFINISHED = re.compile(
    r"an?|the|and|or|but|of|to|for|with|without|from|at|by|as|about|than|that|unless|if|when|is|are"
    r"|your|my|its|their|any|must|should|will|[Nn]ever|[Aa]lways|not"
    r"|und|oder|mit|de|et|ou|y|con|и"
)
OBLIGATION = cue(
    r"always|only|must|before|immediately|required?|at most|immer|nur|toujours|siempre|sempre"
    r"|solo|altijd|всегда|только",
    r"需要|最多|只|始终|常に|항상",
)
# An item that states its own polarity is not turned round by a "Don't" heading.
OWN_POLARITY = cue(
    r"no|not|never|avoids?|don't|do not|won't|always|instead|(?:i|you) (?:can|may|always|never)"
    r"|(?:i|you)(?: \w{1,4} not| \w{1,4}n't|'m not|'re not)|nie|niemals|nicht|kein\w{0,2}|ne|jamais"
    r"|nunca|jamás|não|non|mai|nooit|niet|geen|не|никогда",
    r"[绝絕永从]?不|禁止|严禁",
)
# How description opens, where a list of boundaries mixes it with rules.
DESCRIPTION = re.compile(
    r"Not |(?:The|This|That|These|It|There)\b[^.—:;]{0,60}(?:\b(?:is|are)|['’]s) "
    r"|(?:The (?:\w{1,15} ){1,2}|\w{1,12}ly )?(?i:wants|cares|loves|believes|enjoys|means|comes) "
    r"|\w{1,20} = |(?:Occasionally|Sometimes|Usually|Secretly|Genuinely) "
)
REASON = cue(r"because|since|the|th(?:at|is|ose|ese|ey)|it|you (?:cannot|can't|have)")
CONDITION = cue(
    r"unless|without|when(?:ever)?|if|until|before|except|just|only|too|every|wenn|ohne|sans|si"
    r"|sin|cuando|sem|senza|zonder|если|без",
    r"除非|如果|毎回|多用|連続|すぎ",
)

# Phrases

SPEECH = cue(
    r"says?|saying|uses?|using|writes?|types?|(?:open|start|begin|end|clos|repl|respond)\w{0,3}"
    r"(?: \w{1,12}){0,3} with|phrases?|words?|fillers?|openers?|clichés?|buzzwords?|jargon"
    r"|pleasantries|expressions?|sage?|sagen|verwende|floskeln|phrasen|wörter|dis|dire|utilise"
    r"|formules|digas|decir|digo|uses|frases|muletillas|palabras|diga|dizer|frasi|zeg|zinnen"
    r"|говори|говорю|пиши|используй|фраз\w?|слова?",
    r"说|說|写|寫|使用|用语|词|套话|言葉|言わない|表現|フレーズ|표현|말",
)
BAN = cue(
    r"never|don't|doesn't|do not|does not|won't|will not|not|no|avoids?|skip|drop|bann?(?:ed)?"
    r"|forbidden|lass(?:en sie)?"
    r"|(?:ü|ue)berspring(?:e|en sie)?|vermeiden sie|spar dir|kein\w{0,2}|nie|niemals"
    r"|vermeide|verbotene?|passe-toi|évite[rz]?"
    r"|jamais|pas|oublie|nunca|jamás|evit[ae]r?|omit[ea]|sáltate|nada de|prohibid[oa]s?|não|pule"
    r"|non|mai|salta|niente|nooit|geen|vermijd|sla|никогда|не|никаких"
    r"|sem|sin|sans|senza|ohne|zonder|избегай|пропускай|без",
    r"不要?|别|禁止|禁用|避免|跳过|省略|省掉|少|拒绝",
)
# Words that limit a ban to one place or occasion, unless that is every reply.
SCOPE = cue(
    r"(?:in|inside|into|within|for|during|while|when(?:ever)?|if)(?! (?:\w{1,8} ){0,2}"
    r"(?:any|all|repl|respon|answer|conversation|speak|talk|writing|example|instance))"
)
# Japanese and Korean put the verb after the quotation.
BAN_AFTER = re.compile(
    r"[^。.「」\"]{0,20}?(?:飛ばし|省[いきく略]|言わ[なず]|使わ[なず]|禁止|避け|不要"
    r"|생략|금지|(?:하|쓰)지 ?[않마말]|건너뛰|빼)"
)
JOINER = cue(
    r"or|and|nor|the|no|never|not|oder|und|das|ou|et|des|les|o|y|ni|el|nunca|e|nem|of|en|или|и"
    r"|like|such as|e\.g|wie|comme|como|come|zoals|вроде|any|de|d|il|lo|a|het",
    r"[或和や与と]|者|이?나|[와과]",
)
SIGNATURE = cue(
    r"catch ?phrases?|signature(?: phrases?| lines?)?|signs?[- ]off|(?:often|always|just) says?"
    r"|favou?rite (?:phrases?|expressions?)|lieblingssatz|expressions favorites|frases típicas"
    r"|bordão|bordões|коронн\w{2} фраз\w",
    r"口头禅|口頭禪|口癖|決め台詞|말버릇",
)
HUMOR = cue(
    r"humou?r(?:ous)?|jokes?|wit|witty|puns?|sarcas(?:m|tic)|funny|banter|deadpan|witze?|blagues?"
    r"|bromas?|chistes|piadas?|umorismo|grap(?:pen|jes)|юмор\w{0,2}|шутк\w",
    r"幽默|玩笑|ユーモア|冗談|유머|농담",
)
CATEGORIES = {
    "privacy": cue(
        r"priva\w{1,7}|privés?|confiden\w{1,9}|secrets?|credentials?|passwords?|personal data"
        r"|vertraulich\w{0,2}|приватн\w{1,4}|личн\w{2}",
        r"隐私|私密|密钥|机密|プライ[ベバ]|秘密|비밀|개인",
    ),
    "safety": cue(
        r"safety|harm\w{0,3}|danger\w{0,3}|medic\w{1,7}|legal|diagnos\w{1,3}|emergency"
        r"|destructi\w{2,3}|sicherheit|seguridad|sécurité|безопасн\w{1,4}",
        r"安全|危险|危険|안전|위험",
    ),
    "honesty": cue(
        r"lie|invent\w{0,3}|fabricate|pretend|make up|honest\w{0,2}|guess"
        r"|erfinde\w?|выдумыва\w{1,2}",
        r"编造|撒谎|嘘|捏造|거짓",
    ),
    "voice": cue(
        r"say|words?|phrases?|emojis?|tone|language|english|sentences?|sign|jargon|muletillas",
        r"语气|废话|口調|말투",
    ),
}
