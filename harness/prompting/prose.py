"""Phrases from a reply in plain text or Markdown."""

import re
from collections.abc import Collection
from itertools import pairwise

_NAMES = (
    r"(?:(?:the|final|extracted|main|relevant)[ _]){0,2}"
    r"(?:key[ _-]?(?:phrases?|words?|terms)|keys|answer|phrases|tags"
    r"|mots[ -]cl[ée]s|palabras[ _]claves?|palavras[ -]chave|parole[ _]chiave"
    r"|schl(?:üssel|ag)wörter|anahtar kelimeler|ключевые (?:слова|фразы)|الكلمات المفتاحية"
    r"|关键(?:词|字|短语)|關鍵[詞字]|キー(?:ワード|フレーズ)|키워드)"
)
ANSWER_NAME = re.compile(_NAMES, re.IGNORECASE)
ANSWER_LABEL = re.compile(
    rf"(?:^[#*_ \t]{{0,12}}|(?<=[.!?] )\*{{0,2}}){_NAMES}[*_ ]{{0,4}}:[*_]{{0,2}}"
    rf"|^(?:#+ |\*\*){_NAMES}[*_ ]{{0,4}}(?=\n)",
    re.IGNORECASE | re.MULTILINE,
)
ASIDE_NAME = re.compile(
    r"(?:reason|thought|thinking|explanation|rationale|analysis|note|step|error|excluded"
    r"|not included|left out|ignored|incidental)(?:s|ing)?(?:[ _]steps?)?\b",
    re.IGNORECASE,
)

BULLET = re.compile(
    r"\s*(?:[-*+–—]\s+|-(?=[^\W\d])|[•・･·●○◦■□▪▫◆◇‣►▶→✓✔①-⑳]\s*"
    r"|\(?\d{1,3}[.)](?:\s+|(?=[^\W\d]))|（?[\d一二三四五六七八九十]{1,3}[、．）](?!\d)\s*"
    r"|[٠-٩۰-۹]{1,3} ?-\s*)(?:\[[ x]\] )?"
)
_INLINE_NUMBER = re.compile(r"(?:^|[,;]?\s)\d{1,2}[.)] |(?:^|[\s，；])\d{1,2}[、．）](?!\d)|[①-⑳]")
_EMPHASISED = re.compile(r"(\*\*|__|`|\")(.+?)\1(:?)\s*(.*)")
_EXPLANATION = re.compile(r"\s[-–—]\s|:\s")
_HEADING = re.compile(r"[#*_ ]{0,8}([^:,;]{1,120}?)[*_]{0,2}:[*_]{0,2}\s+(.+)")
_LEAD_IN = re.compile(
    r"\b(?:key ?(?:phrases|words))\b[^:,]{0,80}?(?::|\b(?:are|include)\b:?)\s", re.I
)
_OBJECT = re.compile(r"""\s*\{\s*(?:["']|$)""")  # JSON that holds no answer
_ANNOUNCED = re.compile(r"\bkey ?(?:phrases|words)\b[^.\n]{0,80}:", re.IGNORECASE)
_AFTERWORD = re.compile(rf"\n[#*_ ]{{0,8}}{ASIDE_NAME.pattern}[^\n:]{{0,30}}:", re.IGNORECASE)
_NONE = re.compile(
    r"\W*(?:none(?: found| mentioned| identified)?|n/a|nothing|null"
    r"|aucun|keine|ningun[oa]|nenhuma?|нет|لا يوجد|[无無]|[没沒]有|(?:該当|特に)?なし|없음"
    r"|not (?:mentioned|applicable))(?: \([^()]*\))?\W*",
    re.IGNORECASE,
)
_NO_PHRASES = re.compile(
    r"\b(?:no|not (?:\w+ ){0,2}any|n['’]t (?:\w+ ){0,2}any) (?:\w+ ){0,2}"
    r"(?:key ?(?:phrases|words)\b|(?:terms|phrases) (?:were )?found)",
    re.IGNORECASE,
)
_SENTENCE = re.compile(
    r"\b(?:I['’](?:m|ve|d|ll)|you(?:r|['’]re)?|we|is|are|was|were|should|please|sorry|thanks"
    r"|sounds|let me|désolé|lo siento|no puedo|извините|не могу|عذر\w*|آسف|لا (?:يمكن|أستطيع)\w*)\b"
    r"|^I |[!?！？؟]$|^[我请請]|[你您]|抱歉|[对對]不起|[无無]法(?:提供|回答|帮|幫|协助|处理)"
    r"|(?:です|ます|ません|ください|니다|세요|ครับ|ค่ะ)$"
    r"|[\u3041-\u3096\u4e00-\u9fff]{13}|[\u0e00-\u0eff]{40}",  # long, in a script with no spaces
    re.IGNORECASE,
)
_ARTICLE = re.compile(r"(?:an?|the) ", re.IGNORECASE)
_COMMA = re.compile(r"(?<!\d)[,，]|[,，](?!\d)|[、､،፣]")
_SEMICOLON = re.compile(r"[;；؛፤]| \| |｜")
_SEPARATORS, _FULL_STOPS = ",，、､،፣;；؛፤", ".。।۔"
_QUOTES = ("**", "*", "`", '"', "'")
_VERDICT_HEADER = re.compile(r"key|keep|relevant|include|entity|verdict", re.IGNORECASE)
_VERDICTS = {"true": True, "yes": True, "false": False, "no": False}
_WRAPPED = re.compile(r"[\[{]([^\]}]+)[\]}]?\.?|\(((?:[^()]|\([^()]*\))+)\)\.?")
_BRACKETED = re.compile(r"\([^()]{0,200}\)|（[^（）]{0,200}）")
_CORNER_QUOTED = re.compile(r"[「『《]([^」』》]*)[」』》]")
_MAX_MEAN_CHARACTERS = 6  # of the items in a Chinese or Japanese list
_MAX_WORDS = 8  # past this, a stretch of text reads as a clause rather than a phrase


def says_nothing(reply: str) -> bool:
    """Whether the reply says, in words, that there are no keyphrases."""
    return bool(_NONE.fullmatch(reply) or _NO_PHRASES.search(reply))


def read_prose(
    reply: str, *, cut: bool, marked_only: bool, themes: Collection[str]
) -> list[str] | None:
    """Return None if the reply holds no list. With `marked_only`, a list must be announced."""
    reply = reply.replace("：", ": ").replace("」「", "」、「")
    labels = list(ANSWER_LABEL.finditer(reply))
    if _OBJECT.match(reply) or (marked_only and not (labels or _ANNOUNCED.search(reply))):
        return None
    answer = _after_last(labels, reply)
    if (labels or _ANNOUNCED.search(reply)) and (end := _AFTERWORD.search(answer)):
        answer = answer[: end.start()]
    lines = [line.rstrip() for line in answer.splitlines() if re.search(r"\w", line)]
    lines = [line for line in lines if not line.lstrip().startswith("```")]
    if not lines:
        return [] if labels or not reply.strip() else None
    phrases = _from_table(lines, themes)
    if phrases is None:
        phrases = _from_bullets(lines, themes) or _from_lines(lines, bool(labels))
    if phrases is None:
        return [] if says_nothing(answer) else None
    last = _unquoted(lines[-1])
    ends_whole = answer.rstrip(" ")[-1] in _SEPARATORS + "\n"
    if cut and phrases and last.endswith(phrases[-1]) and not ends_whole:
        phrases.pop()
    return [phrase for phrase in phrases if not _NONE.fullmatch(phrase)]


def split_list(line: str) -> list[str]:
    """Split at semicolons or bars if there are any, else at commas outside numbers and brackets."""
    line = line.strip()
    if wrapped := _WRAPPED.fullmatch(line):
        line = wrapped[1] or wrapped[2]
    if len(numbered := _INLINE_NUMBER.split(line)) > 2 and not numbered[0]:
        return list(filter(None, map(_unquoted, numbered)))
    masked = _BRACKETED.sub(lambda match: "_" * len(match[0]), line)
    commas = [match.start() for match in _COMMA.finditer(masked)]
    semicolons = [match.start() for match in _SEMICOLON.finditer(masked)]
    cuts = commas
    if semicolons and len(commas) <= 3 * len(semicolons):
        # A phrase may hold a comma, as "pain, chronic" does, but not a Chinese or Japanese one.
        cuts = sorted(semicolons + [comma for comma in commas if line[comma] in "，、､"])
    parts = [line[a + 1 : b].removeprefix("| ") for a, b in pairwise([-1, *cuts, len(line)])]
    if len(parts) > 1:
        parts[-1] = parts[-1].strip().removeprefix("and ")
    return list(filter(None, map(_unquoted, parts)))


def short_list(text: str) -> list[str] | None:
    """The phrases of a string that nothing marks as the answer; None if it reads as a sentence."""
    parts = split_list(text)
    if _NONE.fullmatch(text) or not parts:
        return []
    wordy = _is_sentence(text, parts) or any(_SENTENCE.search(part) for part in parts)
    return parts if _mostly_phrases(parts) and not wordy else None


def _after_last(labels: list[re.Match[str]], reply: str) -> str:
    """What follows the last answer label that has anything after it.

    A list that starts on the label's line ends at a blank line. If that same label heads several
    such lists, as one for each theme, they are all the answer.
    """
    for label in reversed(labels):
        rest = reply[label.end() :]
        if not rest.partition("\n")[0].strip():
            if rest.strip():
                return rest
        elif len(repeats := [other.end() for other in labels if other[0] == label[0]]) > 1:
            return "\n".join(reply[end : end + 2000].partition("\n")[0] for end in repeats)
        else:
            return re.split(r"\n[ \t\r]*\n", rest, maxsplit=1)[0]
    return "" if labels else reply


def _unquoted(phrase: str) -> str:
    phrase = phrase.strip().rstrip(_FULL_STOPS + _SEPARATORS)
    for mark in _QUOTES:
        if len(phrase) > 1 and phrase.startswith(mark) and phrase.endswith(mark):
            phrase = phrase[len(mark) : -len(mark)]
    quoted = _CORNER_QUOTED.fullmatch(phrase)
    return quoted[1] if quoted else phrase.strip(" “”")


def _from_table(lines: list[str], themes: Collection[str]) -> list[str] | None:
    """Read a Markdown table, or rows with bars between cells. A row may reject its phrase."""
    rows = [_cells(line) for line in lines if line.startswith("|")]
    if len(rows) > 1:
        header, *rows = rows
        column = next((n for n, cell in enumerate(header) if ANSWER_NAME.fullmatch(cell)), 0)
        if not _VERDICT_HEADER.search("".join(header[1:2])):  # a "no" may answer anything
            rows = [row[column : column + 1] for row in rows]
            column = 0
    else:
        barred = [line for line in lines if " | " in line]
        rows = [_cells(BULLET.sub("", row, 1) if BULLET.match(row) else row) for row in barred]
        listed = len(rows) > 1 and all(map(BULLET.match, barred))
        if not rows or not (listed or all(_verdict(row) is not None for row in rows)):
            return None
        column = int(all(len(row) > 1 and is_theme(row[0], themes) for row in rows))
    kept = (row[column] for row in rows if len(row) > column and _verdict(row) is not False)
    return [phrase for cell in kept for phrase in split_list(cell)]


def _cells(row: str) -> list[str]:
    return [cell.strip(" *") for cell in row.strip("| ").split("|")]


def _verdict(row: list[str]) -> bool | None:
    return _VERDICTS.get(row[1].lower()) if len(row) > 1 else None


def _from_bullets(lines: list[str], themes: Collection[str]) -> list[str] | None:
    items = [
        (len(line) - len(line.lstrip()), line[bullet.end() :])
        for line in lines
        if (bullet := BULLET.match(line))
    ]
    if len(items) == 1 and _INLINE_NUMBER.search(items[0][1]):
        return None  # "1. taper 2. sleep" on one line
    phrases: list[str] = []
    parent, grouped = None, _grouped(items, themes)
    for index, (indent, item) in enumerate(items):
        if parent is not None and indent > parent + 1:
            continue  # a remark under a phrase
        has_children = index + 1 < len(items) and items[index + 1][0] > indent + 1
        if has_children and _heads_phrases(item, items[index + 1][1], themes):
            continue
        parent = indent
        phrases += _bullet_phrases(item, grouped=grouped)
    return phrases if _mostly_phrases(phrases) else None


def _heads_phrases(item: str, child: str, themes: Collection[str]) -> bool:
    """Whether a bullet is a heading over phrases, rather than a phrase over a remark."""
    remark = len(child.split()) > 3 or child[0].isupper() or _ARTICLE.match(child)
    return is_theme(item, themes) or item.rstrip("*_").endswith(":") or not remark


def _grouped(items: list[tuple[int, str]], themes: Collection[str]) -> bool:
    """Whether the bullets read `Theme: a, b`, rather than `phrase: its explanation`."""
    headed = [match for _, item in items[:12] if (match := _HEADING.fullmatch(item))]
    if 2 * sum(is_theme(heading[1], themes) for heading in headed) > len(headed):
        return True
    lists = [split_list(heading[2]) for heading in headed]
    empty = any(_NONE.fullmatch(heading[2]) for heading in headed)
    listed = empty or any(len(parts) > 1 for parts in lists)
    parts = [part for phrases in lists for part in phrases]
    wordy = sum(len(part.split()) > 3 or bool(_ARTICLE.match(part)) for part in parts)
    return listed and 3 * wordy <= len(parts)


def is_theme(heading: str, themes: Collection[str]) -> bool:
    return heading.strip("*_: ").casefold() in map(str.casefold, themes)


def _bullet_phrases(item: str, *, grouped: bool) -> list[str]:
    if grouped and (heading := _HEADING.fullmatch(item)):
        return split_list(heading[2])
    if (match := _EMPHASISED.match(item)) and (
        match[3] or match[4][:1] in "-–—(" or ":" in match[2]
    ):
        return [_unquoted(match[2].rstrip(":"))]
    return split_list(_EXPLANATION.split(item)[0])


def _from_lines(lines: list[str], labelled: bool) -> list[str] | None:
    """Read lines of separated phrases, with or without headings, and skip the talk around them."""
    phrases: list[str] = []
    headed = sum(bool(_HEADING.fullmatch(line)) for line in lines) > 1
    for index, line in enumerate(lines):
        introduced = labelled and index == 0
        heading = _HEADING.fullmatch(line)
        if heading and ASIDE_NAME.match(heading[1]):
            continue
        if lead_in := _LEAD_IN.search(line):
            line, introduced = line[lead_in.end() :], True
        elif heading and (headed or (_may_head(heading[1]) and ":" not in heading[2])):
            line = heading[2]
        elif line.rstrip("*_").endswith(":") or (re.match(r"#+ ", line) and len(lines) > 1):
            continue
        parts = split_list(line)
        if _NO_PHRASES.search(line) or (line.endswith("]") and "[" not in line and len(lines) > 1):
            continue
        if _is_sentence(line, parts) and not introduced:
            continue
        if parts and (introduced or _mostly_phrases(parts)):
            phrases += parts
    return phrases or None


def _may_head(text: str) -> bool:
    """A heading starts with a capital, unless its script has none."""
    return text[0].isalpha() and not text[0].islower()


def _is_sentence(line: str, parts: list[str]) -> bool:
    """Whether it has a full stop and no short phrases before that, in whatever language."""
    if line.endswith("。"):
        return sum(map(len, parts)) > _MAX_MEAN_CHARACTERS * len(parts) and "、" not in line
    return len(parts) == 1 and len(line.split()) > 2 and line[-1] in _FULL_STOPS


def _mostly_phrases(parts: list[str]) -> bool:
    clauses = sum(len(p.split()) > _MAX_WORDS or bool(_SENTENCE.search(p)) for p in parts)
    return clauses < len(parts) / 2
