"""Phone numbers, and e-mail addresses that are spelt out to get past a forum's filter."""

import re

_OPEN, _CLOSE = r" ?[\[({<] ?", r" ?[\])}>] ?"
_MARKED_AT = rf"(?:{_OPEN}(?:at|@){_CLOSE}|[_-]at[_-](?=\w+[_-]dot[_-]))"
_SPELT_DOT = rf"(?:{_OPEN}(?:dot|\.){_CLOSE}| dot |[_-]dot[_-])"
_DOT = rf"(?:{_SPELT_DOT}|\.| \. )"
_LABEL = r"[a-z\d-]{1,63}"
_COMMON_ENDING = r"(?:com|org|net|edu|gov|io|co|uk|ca|au|de|fr|nl|ch|info)\b"
_PROVIDERS = ("gmail", "hotmail", "yahoo", "outlook", "icloud", "aol", "protonmail", "gmx")
_PROVIDER = f"(?:{'|'.join(_PROVIDERS)})"
_MORE = rf"(?:{_DOT}{_COMMON_ENDING}|{_SPELT_DOT}[a-z]{{2,12}}\b)"
_NAME = rf"(?<![\w.+-])[\w.+-]{{1,64}}?(?:{_SPELT_DOT}[\w+-]{{1,64}}?){{0,3}}"
# The word "at" is common, so the less an address marks it, the more its domain must show.
_AT_AND_DOMAIN = (
    rf"{_MARKED_AT}(?:{_LABEL}{_DOT}){{1,4}}?[a-z]{{2,12}}\b",  # [at] example.se
    rf"(?:{_MARKED_AT}|@){_PROVIDER}(?![\w-]|\.\w)",  # @gmail
    rf"(?: ?@ | @)(?:{_LABEL}{_DOT}){{1,4}}{_COMMON_ENDING}",  # @ example.com
    rf"@(?:{_LABEL}\.){{0,3}}{_LABEL}(?:{_SPELT_DOT}| \. )[a-z]{{2,12}}\b",  # @example [dot] se
    rf"＠(?:{_LABEL}\.){{1,4}}[a-z]{{2,12}}\b",  # with a full-width sign
    rf" at (?!(?:the|a|my) )(?:{_LABEL}{_DOT}){{0,3}}{_LABEL}{_SPELT_DOT}{_COMMON_ENDING}",
    rf" at (?!yahoo|aol|outlook){_PROVIDER}{_MORE}",  # at gmail.com
)
_EMAIL = re.compile(f"{_NAME}(?:{'|'.join(_AT_AND_DOMAIN)}){_MORE}*", re.IGNORECASE)
# In "I work at yahoo.com" there is no address. The words before one, or its name, must show it.
_PLAIN_EMAIL = re.compile(
    r"(\b(?:e-?mail|mail|write|contact|reach)(?: (?:me|us|to|at|on|is))*:? |(?=[a-z]+[._]\w))"
    rf"(?!(?:me|us|is|them|him|her) ){_NAME} at (?:{_LABEL}\.){{1,4}}{_COMMON_ENDING}",
    re.IGNORECASE,
)
_SIGNS_OF_EMAIL = ("@", "＠", "dot", "at]", "at)", "at}", "at>", "at ]", "at )", *_PROVIDERS)
_AT_A_DOMAIN = re.compile(r" at [\w-]+\.\w")

_GAP = r"[ .\-\u00a0\u2010-\u2013]"
_UNIT = r" ?(?:%|(?:[mµμuk]?gs?|mcg|ml|iu|units?|k?cal(?:orie)?s?|(?:milli)?grams?|steps|lbs)\b)"
_START = r"(?<![a-z\d$€£+])(?<!\d[.,:-])"
_END = rf"(?:(?=x\d)|(?![a-z\d]|[.,:-]\d|{_UNIT}))"  # x12 is an extension
_PHONE_FORMS = (
    r"(?:\+|\(\+|00(?=[1-9]\d?\d? ))[1-9]\d{0,2}(?:[ .()-]{0,3}\d){7,12}(?<=\d\d)",  # +44 20 ...
    rf"(?:1{_GAP}?)?(?:\(\d{{3}}\){_GAP}?|\d{{3}}(?:{_GAP}|/| - ))\d{{3}}(?:{_GAP}| - )?\d{{4}}",
    r"1?[2-9]\d{9}",  # North America, as is the line above
    rf"(?:0[1-9]\d{{0,3}}|\(0[1-9]\d{{0,3}}\))(?:(?:{_GAP}|/)?\d){{6,9}}(?<=\d\d)",  # 020 7946 ...
    r"[6-9]\d{4}[ -]\d{5}",  # India
    r"1[3-9]\d[ -]\d{4}[ -]\d{4}",  # China
)
_PHONE = re.compile(f"{_START}(?:{'|'.join(_PHONE_FORMS)}){_END}", re.IGNORECASE)
_ASKED_TO_CALL = re.compile(
    r"(\b(?:call|text|ring|phone|tel|telephone|mobile|cell|fax|whatsapp|sms|my number)"
    r"(?:\W{1,3}(?:me|us|him|her|them|on|at|is|no|number)){0,3}[ :.#-]{1,3})"
    rf"(\d(?:{_GAP}{{0,3}}\d){{6,12}})(?<=\d\d){_END}",
    re.IGNORECASE,
)
_SEVEN_DIGITS = re.compile(r"[0-9](?:\D{0,3}[0-9]){6}")
_OTHER_CODE = re.compile(
    r"\b(?:ndc|isbn|doi|pmid|lot|batch|rx|order|serial|code|id)\b(?: (?:no|number|is)\b)*[ :.#]*$",
    re.IGNORECASE,
)
_DATE = re.compile(
    r"(?:\d{1,2}([./-])\d{1,2}\1(?:19|20)?\d\d|(?:19|20)\d\d([./-])\d\d\2\d\d)(?: |$)"
)
_TIMES = re.compile(r"(?:(?:[01]\d|2[0-3])[0-5]\d(?:[ /-]|$)){2,}")
_FEWEST_DIGITS = 10  # of a number that nothing but its form shows to be a phone's


def without_spelt_emails(text: str, placeholder: str) -> str:
    """Replace addresses such as `jo [at] example [dot] com`."""
    lower = text.lower()
    if any(map(lower.__contains__, _SIGNS_OF_EMAIL)):
        text = _EMAIL.sub(placeholder, text)
    if _AT_A_DOMAIN.search(lower):
        text = _PLAIN_EMAIL.sub(lambda match: match[1] + placeholder, text)
    return text


def without_phone_numbers(text: str, placeholder: str) -> str:
    """Replace phone numbers. Doses, dates, times and product codes that look like one stay."""
    if not _SEVEN_DIGITS.search(text):
        return text

    def by_form(match: re.Match[str]) -> str:
        before = match.string[max(match.start() - 30, 0) : match.start()]
        is_short = sum(map(str.isdigit, match[0])) < _FEWEST_DIGITS
        is_code = "+" not in match[0] and _OTHER_CODE.search(before)
        return match[0] if is_short or is_code or _is_measure(match[0]) else placeholder

    def by_request(match: re.Match[str]) -> str:
        return match[0] if _is_measure(match[2]) else match[1] + placeholder

    return _ASKED_TO_CALL.sub(by_request, _PHONE.sub(by_form, text))


def _is_measure(number: str) -> bool:
    """Whether it is a date, times of day such as 0830 1245, or round figures: 300-600-1200."""
    groups = re.findall(r"\d+", number)
    is_round = all(int(group) % (25 if len(groups) > 1 else 10_000) == 0 for group in groups)
    return bool(is_round or _DATE.match(number) or _TIMES.fullmatch(number))
