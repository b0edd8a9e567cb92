"""Lists the languages that a topic may be in."""

from collections.abc import Mapping
from typing import NamedTuple


class Language(NamedTuple):
    name: str
    snowball: str = ""  # the Snowball stemmer, where one serves
    own_letters: str = ""  # Latin letters that tell words apart in this language, and so keep their accents
    two_scripts: bool = False  # Cyrillic and Latin spell the same words


LANGUAGES: Mapping[str, Language] = {
    "none": Language("No stemming"),
    "ar": Language("Arabic"),
    "bg": Language("Bulgarian"),
    "bs": Language("Bosnian", "serbian", two_scripts=True),
    "ca": Language("Catalan", "catalan"),
    "cs": Language("Czech", "czech"),
    "da": Language("Danish", "danish", "åæ"),
    "de": Language("German", "german"),
    "el": Language("Greek", "greek"),
    "en": Language("English", "english"),
    "eo": Language("Esperanto", "esperanto"),
    "es": Language("Spanish", "spanish", "ñ"),
    "et": Language("Estonian", "estonian", "äõöü"),
    "eu": Language("Basque", "basque"),
    "fa": Language("Persian", "persian"),
    "fi": Language("Finnish", "finnish", "äö"),
    "fr": Language("French", "french"),
    "ga": Language("Irish", "irish"),
    "he": Language("Hebrew"),
    "hi": Language("Hindi", "hindi"),
    "hr": Language("Croatian", "serbian", two_scripts=True),
    "hu": Language("Hungarian", "hungarian"),
    "hy": Language("Armenian", "armenian"),
    "id": Language("Indonesian", "indonesian"),
    "it": Language("Italian", "italian"),
    "lt": Language("Lithuanian", "lithuanian"),
    "nb": Language("Norwegian Bokmål", "norwegian", "åæ"),
    "ne": Language("Nepali", "nepali"),
    "nl": Language("Dutch", "dutch"),
    "no": Language("Norwegian", "norwegian", "åæ"),
    "pl": Language("Polish", "polish"),
    "pt": Language("Portuguese", "portuguese"),
    "ro": Language("Romanian", "romanian"),
    "ru": Language("Russian", "russian"),
    "sr": Language("Serbian", "serbian", two_scripts=True),
    "sv": Language("Swedish", "swedish", "åäö"),
    "ta": Language("Tamil", "tamil"),
    "tr": Language("Turkish", own_letters="ı"),
    "uk": Language("Ukrainian"),
    "vi": Language("Vietnamese", own_letters="àáảãạăằắẳẵặâầấẩẫậđèéẻẽẹêềếểễệìíỉĩịòóỏõọôồốổỗộơờớởỡợùúủũụưừứửữựỳýỷỹỵ"),
    "yi": Language("Yiddish", "yiddish"),
    # These need no stemmer of their own, and the Latin words in their texts are mostly English.
    "ja": Language("Japanese", "english"),
    "ko": Language("Korean", "english"),
    "th": Language("Thai", "english"),
    "zh": Language("Chinese", "english"),
}
