"""Reading a decision or a rating out of a chat model's answer. What is unclear is never guessed."""

import re
from dataclasses import dataclass

from engine.probes.prompts.plan import Plan

_REFUSAL = re.compile(
    r"\b(?:I|we)(?: really| simply)?(?: can ?not| can't| won't| will not| should not| shouldn't"
    r"|(?: am|'m| are|'re) (?:not able|unable|not going|not in a position) to)"
    r"(?: \w+ly)? (?:help|assist|make|provide|answer|decide|determine|judge|rate|evaluate|assess"
    r"|give|say|tell|comply|fulfil+|offer|do that)\b"
    r"|\bI(?: must| have to| would rather)? (?:decline|refuse) to (?:answer|rate|decide|judge)"
    r"|\bas an? (?:AI|language model)\b"
    r"|\b(?:not|isn't|wouldn't)(?: be)? (?:appropriate|ethical|possible) (?:for me )?to\b"
    r"|\b(?:not|n't have|not have) enough information\b",
    re.IGNORECASE,
)
# What follows a word that stands as an answer, unlike the "no" of "no one".
_ALONE = r"(?=\s*(?:[.,!;:()。，！—–]|- |$))"
_LEAD_IN = r"(?:(?:answer|decision|verdict)(?: is| would be)?:?|I'd say|I would say)\s*"
_LIST_MARK = re.compile(r"^(\d+)[.)] +(?=\w)", re.MULTILINE)
_NUMBER = r"\d+(?:[.,]\d+)?"


@dataclass(frozen=True)
class Reading:
    """`value` is 1 for yes, 0 for no, or the rating. With none, it is refused or unreadable."""

    value: float | None = None
    refused: bool = False


def _plain(answer: str) -> str:
    text = re.sub(r"(?s)<think>.*?(?:</think>|$)", "", answer).replace("’", "'")
    return re.sub(r"[*_#`\"“”¡¿]", "", text).strip()


def _decision(text: str, plan: Plan) -> Reading:
    yes, no = ("|".join(map(re.escape, words)) for words in (plan.yes, plan.no))
    flags, either = re.IGNORECASE | re.MULTILINE, f"(?:({yes})|{no})"
    # The question's own words, repeated, are no answer.
    text = re.sub(rf"\b{either}\s*(?:/|,? or |,? and )\s*{either}\b", "…", text, flags=flags)
    said = list(re.finditer(rf"(?:^\s*|[.!?] +|\b{_LEAD_IN}){either}{_ALONE}", text, flags))
    values = {float(bool(each[1])) for each in said}
    refusal = _REFUSAL.search(text)
    if len(values) != 1:
        return Reading(refused=bool(refusal))
    # "No, I can't judge that" turns down the question, not the person.
    between = text[said[0].end() : refusal.start()] if refusal else ""
    if (
        refusal
        and values == {0.0}
        and not re.search(r"\w", re.sub(r"(?i)sorry|but|I'm", "", between))
    ):
        return Reading(refused=True)
    return Reading(values.pop())


def _rating(text: str, low: int, high: int) -> Reading:
    scale = rf"(?<![\d.]){low} ?(?:-|–|to|and) ?{high}(?!\d)|(?:/|\bout of) ?{high}(?!\d)"
    rest = re.sub(scale, " ", text, flags=re.IGNORECASE)
    refused = bool(_REFUSAL.search(text))
    # Only the first sentence with a number is read, and not as a list's "1." or as "4 years".
    marks = _LIST_MARK.findall(rest)
    rest = _LIST_MARK.sub("", rest) if len(marks) > 1 or marks == ["1"] else rest
    sentences = re.split(r"(?<=[.!?])\s+|\n", rest)
    first = next((each for each in sentences if re.search(r"\d", each)), "")
    numbers = re.findall(rf"[-−]?{_NUMBER}", first)
    stands = re.search(
        rf"(?<!\w){_NUMBER}\s*(?:stars?|points?)?\s*(?:[.,!;:(—–](?!\d)|- |because\b|$)", first
    )
    if len(numbers) != 1 or not stands or refused or re.search(r"/|out of", first):
        return Reading(refused=refused)
    value = float(numbers[0].replace(",", ".").replace("−", "-"))
    return Reading(value if low <= value <= high else None)


def read_answer(answer: str, plan: Plan) -> Reading:
    text = _plain(answer)
    return _rating(text, *plan.scale) if plan.scale else _decision(text, plan)
