"""Rewrites common inflections that Snowball does not join to their word, before it sees them."""

import re
from collections.abc import Callable, Mapping

# None that is also another word, such as found, left, rose or won.
_ENGLISH_WORDS = """
    analysis:analyses bacterium:bacteria child:children crisis:crises criterion:criteria diagnosis:diagnoses foot:feet
    fungus:fungi gas:gases goose:geese half:halves hypothesis:hypotheses index:indices knife:knives man:men
    matrix:matrices mouse:mice nucleus:nuclei phenomenon:phenomena stimulus:stimuli thesis:theses thief:thieves
    tooth:teeth wife:wives wolf:wolves woman:women bus:buses
    become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought catch:caught
    choose:chose,chosen come:came draw:drew,drawn drive:drove,driven eat:ate,eaten fall:fallen fight:fought flee:fled
    fly:flew,flown forbid:forbade,forbidden freeze:froze,frozen give:gave,given go:goes,went,gone grow:grew,grown
    hide:hid,hidden hold:held keep:kept know:knew,known lend:lent lose:lost make:made meet:met pay:paid rise:risen
    run:ran say:said seek:sought sell:sold send:sent shrink:shrank,shrunk sink:sank,sunk speak:spoken spend:spent
    steal:stole,stolen strike:struck take:took,taken teach:taught tell:told throw:threw,thrown
    withdraw:withdrew,withdrawn write:wrote,written
"""
_ENGLISH = {
    form: word for word, forms in (entry.split(":") for entry in _ENGLISH_WORDS.split()) for form in forms.split(",")
}
_SHORT_PLURAL = re.compile("(?<=^..[aeo])s$")  # años, dias
_SPANISH_CES = re.compile("(?<=[aeiouí])ces$")  # jueces


def _portuguese(word: str) -> str:
    if word.endswith(("ões", "ães", "oes")):
        return word[:-3] + ("ao" if word[-3] == "o" else "ão")
    return _SHORT_PLURAL.sub("", word)


REGULAR_FORMS: Mapping[str, Callable[[str], str]] = {
    "english": lambda word: _ENGLISH.get(word, word),
    "portuguese": _portuguese,
    "spanish": lambda word: _SPANISH_CES.sub("z", _SHORT_PLURAL.sub("", word)),
}
