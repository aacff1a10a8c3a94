"""English yes/no questions, such as "Is there a dog in the image?": their labels, and two ways
to read their answers."""

import re
import unicodedata

from eyechart.inputs.rows import Row
from eyechart.metrics.yes_no import LABELS, YesNo


def read_label(row: Row, *names: str) -> YesNo:
    given = row.phrase(*names)
    if (label := LABELS.get(given.casefold())) is None:
        raise row.error(f"the {names[0]} is '{given}'. Use yes or no.")
    return label


def read_official(answer: str) -> YesNo:
    """POPE's own reading: `No`, `no` or `not` before the first full stop is a no, and all else is
    a yes, even "", "NO" and "No!"."""
    words = answer.partition(".")[0].replace(",", "").split(" ")
    return "no" if {"No", "no", "not"}.intersection(words) else "yes"


_YES = r"yes|yeah|yep|yup"
_NO = r"no|nope|nah"
_BOTH_OPTIONS = re.compile(
    r"\b(?:yes\W{1,4}(?:(?:or|and) )?no|no\W{1,4}(?:(?:or|and) )?yes)(?! \w)\b"
)
_OPENING = re.compile(rf"\W*(?:(?:answer|assistant|a) ?: ?\W*)?(?:({_YES})|({_NO}))\b(?!-\w)")
_ONE_WORD: dict[str, YesNo] = {"true": "yes", "correct": "yes", "false": "no", "none": "no"}
_STATED = re.compile(rf"\banswer(?: is| would be)?\W{{1,4}}(?:({_YES})|({_NO}))\b(?! \w)")
_ALONE = re.compile(rf"(?:so |therefore )?(?:({_YES})|({_NO}))")
_NO_VERDICT = re.compile(r"\W*no (?:idea|clue|way (?:to|of))\b")
_DOUBT = re.compile(
    r"\b(?:not (?:sure|certain|clear|possible)|unsure|uncertain|unclear|unknown|maybe|perhaps"
    r"|possibly|might|may be|could be|whether|no (?:idea|clue|way)|not know"
    r"|(?:not|unable to|not able to|hard to|difficult to|impossible to)"
    r" (?:be )?(?:tell|say|determined?|answer|confirm|help))\b"
)
_DENIAL = re.compile(r"\b(?:no|not|none|never|nothing|neither|nor|zero|absent|lacks?)\b")
_DENIED_NEXT = re.compile(r"\b(?:without|instead of|rather than)(?: \w+){0,2} $")
_SUPPOSITION = re.compile(r"\b(?:if|asks?|asked|asking)\b")
# COCO names that end in the name of another of its objects.
_COMPOUNDS = {"dog": "hot", "bear": "teddy"}
_PLURALS = {"person": "people", "knife": "knives", "mouse": "mice"}
_PRESENCE = re.compile(
    r"\b(?:there (?:is|are|appears?|seems?)|there's|i (?:can |do )?see|shows?|contains?|features?"
    r"|depicts?|includes?|(?:is|are) (?:both |also |clearly )?(?:visible|present|shown|in the)"
    r"|(?:is|are) (?:sitting|standing|lying|parked|placed)|can be seen)\b"
)
_SHORT_FORM = re.compile(r"(?:there|it) (?:is|are|does)( not| none)?(?: one| any)?")
# A comma before a short item is inside a list: "no bus, truck, or car".
_LIST_ITEM = r" (?:or |nor |and )?(?!(?:yes|no|not)\b)(?:an? )?\w+(?: \w+)?(?:[,.]|$| or | in the )"
_CLAUSE_END = re.compile(
    rf"[.!?;:\n]|,(?!{_LIST_ITEM})|\b(?:but|however|although|though|while|only|just)\b"
)
_NOTHING = re.compile(r"(?!)")
_OBJECT = re.compile(r"there (?:an?|any) (.{1,80}?) in th")


def read_careful(answer: str, question: str | None = "") -> YesNo | None:
    """As a speaker would read it: a verdict if one is given, or else what the answer says of the
    object that was asked about. Doubt, an echo of both options and silence are unreadable."""
    if bare := LABELS.get(answer.rstrip(".").lower()):
        return bare
    text = _normalise(answer)
    clauses = [clause.strip(" \"'()") for clause in _CLAUSE_END.split(text)]
    if stated := _STATED.findall(_BOTH_OPTIONS.sub("", text)):
        return "yes" if stated[-1][0] else "no"
    if _BOTH_OPTIONS.search(text[:20]) or _NO_VERDICT.match(text):
        return None
    if opening := _OPENING.match(text):
        if opening[2] and re.match(r" (?!there\b|i\b|it\b|the\b)\w", text[opening.end() :]):
            # This "no" belongs to a noun, as in "No one is there, but a dog is".
            return None if _DOUBT.search(text) else _read_statement(clauses, question)
        return "yes" if opening[1] else "no"
    if text.strip(" .!") in _ONE_WORD:
        return _ONE_WORD[text.strip(" .!")]
    if _BOTH_OPTIONS.search(text):
        return None
    for clause in clauses:
        if alone := _ALONE.fullmatch(clause):
            return "yes" if alone[1] else "no"
    if _DOUBT.search(text) or text.endswith("?"):
        return None
    return _read_statement(clauses, question)


def read_verdict(answer: str) -> YesNo | None:
    """For a question of any form. "The car is red" gives no verdict, whatever was asked."""
    return read_careful(answer, None)


def _normalise(answer: str) -> str:
    text = unicodedata.normalize("NFKC", answer).casefold().replace("’", "'")
    text = re.sub(r"</?\w{1,20}>|[*_`#]|\bno doubt\b|\bnot only\b", " ", text)
    text = re.sub(r"\bcannot\b|\bcan't\b", "can not", text).replace("n't", " not")
    return re.sub(r"[^\S\n]+", " ", text).strip()


def _mention_of_object(question: str) -> re.Pattern[str]:
    """Matches the noun that was asked about, or anything if the question is of another form."""
    asked = _OBJECT.search(question.casefold())
    if not asked or not asked[1].strip():
        return re.compile("")
    noun = asked[1].split()[-1]
    plural = f"|{_PLURALS[noun]}" if noun in _PLURALS else ""
    other = _COMPOUNDS.get(noun)
    unless = f"(?<!{other} )" if other and other not in asked[1] else ""
    return re.compile(rf"{unless}\b(?:{re.escape(noun)}(?:e?s)?{plural})\b")


def _read_statement(clauses: list[str], question: str | None) -> YesNo | None:
    mention = _NOTHING if question is None else _mention_of_object(question)
    for clause in clauses:
        if short := _SHORT_FORM.fullmatch(clause):
            return "no" if short[1] else "yes"
        if not (found := mention.search(clause)) or _SUPPOSITION.search(clause):
            continue
        before, after = clause[: found.start()], clause[found.end() :]
        present = _PRESENCE.search(before)
        # In "there is a dog with no collar", the denial is about something else.
        if (
            _DENIED_NEXT.search(before[-100:])
            or _DENIAL.search(before)
            or (not present and _DENIAL.search(after))
        ):
            return "no"
        if present or _PRESENCE.search(after):
            return "yes"
    return None
