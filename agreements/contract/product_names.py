"""Which product a printed name is (E-13)."""

import re
from unicodedata import normalize

_UNITS = (
    r"(?:(?:micro|milli)?grams?|mg|mcg|[µμu]g|ng|kg|g|ml|l|iu|ie|ui|u|units?|miu|mmol|meq|mbq|%)"
)
_NUMBER = r"[0-9]+(?:[.,][0-9]+)*"
_PER = rf"(?: ?(?:/|per|in) ?(?:{_NUMBER} ?)?(?:{_UNITS}|dose|actuation|h|hr|hours?|day|m2))"
_STRENGTH = rf"{_NUMBER}(?: ?[/+] ?{_NUMBER}){{0,3}} ?{_UNITS}{_PER}{{0,3}}(?: ?[wv]/[wv])?"
_FORMS = """
    tablet tab tbl caplet capsule cap softgel pill lozenge granule powder sachet solution soln
    suspension susp emulsion syrup elixir liquid drop concentrate injection inj injectable infusion
    vial ampoule ampule syringe pen autoinjector cartridge implant cream ointment gel lotion foam
    paste patch patches spray aerosol inhaler inhalation suppository suppositories pessary film
    tablette tabletten filmtablette filmtabletten kapsel kapseln lösung injektionslösung comprimé
    gélule comprimido cápsula compressa compresse
"""
# Words that describe a form, and are none alone: "Zelvora Oral" may be another product.
_OF_A_FORM = """
    film coated sugar enteric gastro resistant prolonged extended modified delayed sustained
    controlled immediate release chewable dispersible orodispersible effervescent sublingual hard
    soft oral topical nasal eye ear ophthalmic transdermal intravenous subcutaneous iv sc im pre
    filled prefilled lyophilised lyophilized solvent for in and
"""
_FORM = (
    rf"(?:(?:{'|'.join(_OF_A_FORM.split())})[ -]){{0,6}}(?:{'|'.join(_FORMS.split())})s?"
    r"(?: pelliculés?| recubiertos?|,? (?:film[ -])?coated|,? \w+[ -]release|, hard|, soft)?"
)
_REMARK = r"\([^()]*\)|\[[^\[\]]*\]"
_DETAILS = re.compile(rf"(?:[ ,/+.-]*(?>{_REMARK}|(?:{_STRENGTH}|{_FORM})(?!\w)))++[ .]*")
_MARKS = str.maketrans("", "", "®™")
_END_OF_A_NAME = re.compile(r"[ ,(\[-]|(?<=[^\W\d])(?=\d)")


def folded(name: str) -> str:
    return " ".join(normalize("NFC", name).casefold().split())


def readings_of(printed: str) -> list[str]:
    """The folded names that a printed one could stand for, longest first."""
    bare = folded(normalize("NFKC", printed.translate(_MARKS)))
    ends = [match.start() for match in _END_OF_A_NAME.finditer(bare)]
    shorter = [bare[:end] for end in reversed(ends) if _DETAILS.fullmatch(bare, end)]
    return [folded(printed), bare, *shorter]
