"""The forms of an English word that no stemmer joins: one asks "when did I lose it", and had said "lost".

Forms that are mostly another word, such as `rose`, `bit` and `ground`, are left out.
"""

from functools import cache

from dreamwell.search.tokens import terms

_FORMS = """
    become became, begin began begun, bend bent, bite bitten, bleed bled, blow blew blown, break broke broken,
    breed bred, bring brought, build built, burn burnt, buy bought, catch caught, choose chose chosen,
    come came, deal dealt, dig dug, draw drew drawn, dream dreamt, drink drank drunk, drive drove driven,
    eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought, find found, flee fled, fly flew flown,
    forbid forbade forbidden, forget forgot forgotten, forgive forgave forgiven, freeze froze frozen,
    get got gotten, give gave given, go goes went gone, grow grew grown, hang hung, hear heard,
    hide hid hidden, hold held, keep kept, know knew known, lay laid, lead led, learn learnt, leave left,
    lend lent, lose lost, make made, mean meant, meet met, overcome overcame, pay paid, rebuild rebuilt,
    rewrite rewrote rewritten, ride rode ridden, rise risen, run ran, say said, see saw seen, seek sought,
    sell sold, send sent, shake shook shaken, shoot shot, show shown, shrink shrank shrunk, sing sang sung,
    sink sank sunk, sit sat, sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen,
    stick stuck, sting stung, strike struck, swear swore sworn, sweep swept, swim swam swum, take took taken,
    teach taught, tear tore torn, tell told, think thought, throw threw thrown, understand understood,
    wake woke woken, wear wore worn, weep wept, win won, withdraw withdrew withdrawn, write wrote written,
    child children, foot feet, knife knives, man men, mouse mice, person people, shelf shelves, tooth teeth,
    wife wives, woman women
"""


def other_forms(word: str) -> list[str]:
    """Return the terms for the irregular forms of a term. Most have none."""
    return [form for form in _families().get(word, ()) if form != word]


@cache
def _families() -> dict[str, list[str]]:
    families = {}
    for forms in _FORMS.split(","):
        family = terms(forms)
        families.update(dict.fromkeys(family, family))
    return families
