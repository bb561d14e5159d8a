import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.text.locating import Locator

ALIASES = {"buprenorphine": ["bupe", "subs"], "opioid withdrawal": ["wd", "dope sick"]}


def mentions(phrase, text, language="en"):
    return [text[start:end] for start, end in Locator(ALIASES, language).find(phrase, text)]


@pytest.mark.parametrize(
    ("phrase", "text", "expected"),
    [
        ("heroin", "Heroin, HEROIN's heroine #heroin", ["Heroin", "HEROIN", "heroin"]),
        ("art", "a party", []),
        ("cramp", "cramps", []),
        ("side effect", "side-effect, side\r\n effect, side. Effect", ["side-effect", "side\r\n effect"]),
        ("well-known", "a well - known fact", ["well - known"]),
        ("U.S.", "the U.S. and us", ["U.S."]),
        ('"taper."', "my taper is slow", ["taper"]),
        ("@ann", "hi @ ann", ["@ ann"]),
        ("don't sleep", "I don’t sleep", ["don’t sleep"]),
        ("c", "c++ or c#", []),
        ("HIV-", "HIV and HIV- people", ["HIV-"]),
        ("-5 mg", "5 mg, 2-5 mg", []),
        ("ha ha", "ha ha ha", ["ha ha"]),
        ("strasse", "😀 İ ﬁ Straße", ["Straße"]),
        ("café", "cafe\u0301 cafe", ["cafe\u0301"]),
        ("❤", "I ❤\ufe0f it", ["❤\ufe0f"]),
        ("头痛", "我头痛了，头很痛", ["头痛"]),
        ("iphone", "我的iPhone坏了", ["iPhone"]),
        ("두통", "두통이 심해요", ["두통"]),
        ("दर्द", "दर्दनाक दर्द।", ["दर्द"]),
        ("صداع", "\u200fصداع\u200f شديد", ["صداع"]),
        ("buprenorphine taper", "Bupe taper or subs-taper", ["Bupe taper", "subs-taper"]),
        ("bupe", "subs are bupe", ["subs", "bupe"]),
        ("wd", "so dope sick now", ["dope sick"]),
        ("opioid", "wd again", []),
        ("sick", "dope sick", ["sick"]),
        ("", "anything", []),
        ("--", "a -- b", []),
    ],
)  # fmt: skip
def test_mentions(phrase, text, expected):
    assert mentions(phrase, text) == expected


def test_turkish_capitals():
    assert mentions("ılık", "ILIK İLİK", "tr") == ["ILIK"]


@given(st.text(), st.text(), st.text("abcé头", min_size=1))
def test_a_word_between_spaces_is_found_whatever_surrounds_it(before, after, word):
    spans = Locator({}, "en").find(word, f"{before} . {word} . {after}")
    assert (len(before) + 3, len(before) + 3 + len(word)) in spans
