"""Which column is which."""

import re
import unicodedata
from collections.abc import Collection, Hashable, Mapping, Sequence
from functools import lru_cache

from olfbook.sheets._cells import text

_PERSON = (
    "id", "subject subjectid subj participant participantid", "patientid patid pid patientnr patnr "
    "patientno patientennummer patientenid", "respondent respondentid person personid caseid seqn",
    "code", "patient proband pat", "nr no number nummer",
)  # fmt: skip
_VISIT = (
    "visit visitno visitnumber session wave timepoint besuch termin visite",
    "date datum visitdate",
)

#: The usual headers for each role. Those in a later group count only if no earlier one is there.
SCORES = {
    "id": _PERSON,
    "visit": _VISIT,
    "T": (
        "t threshold thresholds thr thresh schwelle riechschwelle geruchsschwelle schwellen",
        "s",
    ),
    "D": ("d discrimination disc discr discrim dis diskrimination diskriminierung diskr",),
    "I": ("i identification ident identifikation identifizierung",),
    "TDI": ("tdi sdi tditotal totaltdi tdisum", "total sum summe gesamt"),
}
TRIALS = {
    "subject": _PERSON,
    "visit": _VISIT,
    "pen": ("pen penno pennumber stift", "dilution dilutionstep level verdunnung stufe"),
    "correct": ("correct iscorrect right richtig korrekt", "result outcome accuracy acc ergebnis"),
    "choice": ("choice chosen response answer antwort wahl",),
    "key": ("key target targetposition answerkey correctanswer correctresponse losung",),
    "trial": ("trial trialno trialnumber triplet order durchgang",),
}
Roles = Mapping[str, Sequence[str]]
Named = Mapping[str, Hashable | None]

# Brackets are dropped only if they hold a unit or the usual range: "(12 items)" or "(pre)" matters.
_FILLER = re.compile(
    r"[(\[]\s*(t|d|i|tdi|pea|[01]\s*(-|–|to|/)\s*([01]|16|48)|(max\.?|/|out of)? ?(16|48)( items)?"
    r"|pens?|steps?|points|punkte|n-butanol|butanol|y(es)?/no?)\s*[)\]]"
    r"|score|wert|(sub)?test|odou?r|olfactory|[^\w%]|_"
)


@lru_cache(maxsize=10_000)
def _plain(header: str) -> str:
    return _FILLER.sub("", unicodedata.normalize("NFKD", header[:200].casefold()))


def matches(headers: Sequence[object], roles: Roles, named: Named) -> dict[str, list[int]]:
    """The positions of the headers that could have each role."""
    texts = [text(header).casefold() for header in headers]
    given = {
        role: [i for i, header in enumerate(texts) if header == text(name).casefold()]
        for role, name in named.items()
        if name is not None
    }
    taken = {i for positions in given.values() for i in positions}
    plain = ["" if i in taken else _plain(header) for i, header in enumerate(texts)]
    for role in roles.keys() - named.keys():
        groups = ([i for i, p in enumerate(plain) if p in group.split()] for group in roles[role])
        given[role] = next(filter(None, groups), [])
    return {role: given[role] for role in roles if given.get(role)}


def assign(
    headers: Sequence[Hashable], originals: Sequence[object], roles: Roles, named: Named
) -> dict[str, Hashable]:
    """The column of each role that has one. `originals` are the headers as written."""
    if unknown := named.keys() - roles.keys():
        raise ValueError(f"columns names {sorted(unknown)}; use {', '.join(roles)}.")
    found = matches(originals, roles, named)
    for role in roles:
        if named.get(role) is not None and role not in found:
            raise ValueError(
                f"There is no column {named[role]!r}; the headers are {list(headers)}."
            )
        if len(found.get(role, ())) > 1:
            twins = " and ".join(repr(headers[i]) for i in found[role])
            raise ValueError(
                f"{twins} could each be {role}. Rename one, or say which: {how(role)}."
            )
    return {role: headers[position] for role, (position,) in found.items()}


def how(role: str) -> str:
    """How to name a role's column."""
    call = f"columns={{{role!r}: 'HEADER'}}"
    return f"--column {role}=HEADER, or in Python {call}" if role in SCORES else call


def unique(name: str, taken: Collection[object]) -> str:
    """`name`, numbered if it is taken."""
    names = (name if number == 1 else f"{name} ({number})" for number in range(1, len(taken) + 2))
    return next(each for each in names if each not in taken)
