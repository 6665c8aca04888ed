"""Composes a post from a subject's phrases, in the manner of its channel."""

import re
from random import Random

from upswell.demo.subjects import EVERYDAY, Subject

ITEMS = {
    "clothing": "[jacket|shirt|dress|coat|jumper|hoodie|skirt|blazer]",
    "home": "[lamp|rug|mirror|vase|duvet|clock|cushion]",
    "kitchen": "[kettle|toaster|blender|frying pan|teapot|knife set]",
    "electronics": "[speaker|keyboard|radio|camera|monitor|charger]",
}
SLOTS = {
    "span": "[two days|3 days|four days|5 days|six days|a week|8 days|ten days|two weeks]",
    "when": "[yesterday|last week|on Monday|on Tuesday|on Thursday|on Friday|days ago|a week ago]",
    "price": "$[15|20|25|30|40|45|50|60|75|80|100|120]",
    "percent": "[10|15|20|25|30|40|50]%",
    "phone": "[phone|iPhone|Android phone|tablet|mobile]",
    "damage": "[crushed|torn|dented|ripped|squashed|soaked|battered|damaged]",
    "staff": "[assistant|store manager|cashier|staff member|adviser|shop assistant]",
    "kind": "[helpful|helpful|friendly|patient|kind|knowledgeable|polite]",
    "size": "[S|M|L|XL|8|10|12|14|16]",
    "colour": "[black|white|navy|green|grey|red|cream|blue]",
}
# Every subject shares these, so they must stay too light to make a topic of their own.
OPENERS = {
    "social": "[@examplestore|@examplestore_help|hey @examplestore|so|well|ok so|honestly]",
    "chat": "[hi,|hello,|hi there,|hey,|morning,|hello again,]",
    "review": "[Honestly,|Well,|So,|For the record,|In short,|Just to say,]",
}
CLOSERS = "[thanks|cheers|just saying|that is all|fyi|anyway]"
CONTACTS = "[|I'm on |reach me at ][shopper<digits>@example.com|202-555-01<digits>]"
ASIDES = "[also,|by the way,|separately,|on another note,]"
DETAIL_COUNTS = {"social": (0, 0, 1), "chat": (0, 1, 1, 2), "review": (1, 2, 2, 3)}

OPENER_CHANCE, CLOSER_CHANCE, CONTACT_CHANCE = 0.3, 0.08, 0.06
ASIDE_CHANCE, TAG_CHANCE, TYPO_CHANCE, LOWER_CASE_CHANCE = 0.08, 0.6, 0.08, 0.4

_SLOT = re.compile(r"<(\w+)>")
_CHOICE = re.compile(r"\[([^\[\]]*)\]")
_LONG_WORD = re.compile(r"\b[a-z]{6,}\b")


def compose(subject: Subject, channel: str, product: str, rng: Random) -> str:
    """Write one post about `subject`."""
    slots = SLOTS | {"item": _choose(ITEMS[product], rng), "digits": str(rng.randrange(10, 100))}

    def say(phrase: str) -> str:
        return _choose(_SLOT.sub(lambda slot: slots[slot[1]], phrase), rng)

    details = rng.sample(subject.details, rng.choice(DETAIL_COUNTS[channel]))
    sentences = [say(phrase) for phrase in (rng.choice(subject.statements), *details)]
    if rng.random() < TYPO_CHANCE:
        sentences[-1] = _mistype(sentences[-1], rng)
    if rng.random() < OPENER_CHANCE:
        sentences[0] = f"{say(OPENERS[channel])} {sentences[0]}"
    if len(details) > 1 and rng.random() < ASIDE_CHANCE:
        other = rng.choice([other for other in EVERYDAY if other is not subject])
        sentences.append(say(f"{ASIDES} {rng.choice(other.statements)}"))
    if rng.random() < CLOSER_CHANCE:
        sentences.append(say(CLOSERS))

    text = " ".join(map(_punctuate, sentences))
    if channel != "review" and rng.random() < LOWER_CASE_CHANCE:
        text = text.lower().removesuffix(".")
    if channel == "social" and rng.random() < TAG_CHANCE:
        text += " " + " ".join(dict.fromkeys(say(subject.tags) for _ in range(rng.randint(1, 2))))
    if channel == "chat" and rng.random() < CONTACT_CHANCE:
        text += " " + say(CONTACTS)
    return text


def _choose(phrase: str, rng: Random) -> str:
    """Settle every `[a|b]`, innermost first."""
    while "[" in phrase:
        phrase = _CHOICE.sub(lambda choice: rng.choice(choice[1].split("|")), phrase)
    return phrase


def _punctuate(sentence: str) -> str:
    return sentence[0].upper() + sentence[1:] + ("" if sentence.endswith("?") else ".")


def _mistype(sentence: str, rng: Random) -> str:
    """Swap two neighbouring letters in one long word, if there is one."""
    words = list(_LONG_WORD.finditer(sentence))
    if not words:
        return sentence
    word = rng.choice(words)
    at = rng.randrange(word.start() + 1, word.end() - 1)
    return sentence[:at] + sentence[at + 1] + sentence[at] + sentence[at + 2 :]
