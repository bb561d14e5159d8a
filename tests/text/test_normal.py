import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.text.candidates import Analyser
from harness.text.normal import Normaliser, tidy
from harness.text.spelling import Speller


@pytest.mark.parametrize(
    ("written", "normal"),
    [
        ("Rh-", "rh-"),
        ("Rh\u2212 blood.", "rh- blood"),
        ("ER-/PR-", "er-/pr-"),
        ("T score of \u20132.5", "t score of -2.5"),
        ('"-20 degrees"', "-20 degrees"),
        ("5-10 mg", "5 10 mg"),
        ("COVID-19", "covid 19"),
        ("- rash", "rash"),
        ("short- and long-term", "short and long term"),
        ("『花粉症』", "花粉症"),
        ("《咳嗽》。", "咳嗽"),
        ("حمى؟", "حمى"),
        ("बुखार।", "बुखार"),
        ("\u2067חום\u2069", "חום"),
        ("rash\ud83e", "rash"),
        ("İstanbul", "istanbul"),
    ],
)
def test_signs_stay_and_marks_go(written, normal):
    assert tidy(written) == normal


@given(st.text(st.sampled_from('a5- ."\u200f\u2212「'), max_size=8))
def test_a_normal_form_is_its_own_normal_form(text):
    assert tidy(tidy(text)) == tidy(text)


def test_turkish_capitals():
    turkish = Normaliser(language="Turkish")
    assert [turkish.normal(word) for word in ("ILIK", "İLİK")] == ["ılık", "ilik"]
    assert turkish.contains("KAŞINTI başladı", "kaşıntı")
    assert [c.text for c in next(Analyser("tr")(["Işık"])).candidates] == ["ışık"]


def test_a_name_may_hold_the_alias_of_another():
    aliases = {"paracetamol": ["tylenol", "apap"], "tylenol syrup": ["kids liquid"]}
    normaliser = Normaliser(aliases)
    spellings = ("Tylenol syrup", "paracetamol syrup", "APAP syrup", "kids liquid")
    assert set(map(normaliser.normal, spellings)) == {"tylenol syrup"}
    plural = normaliser.normal("tylenol syrups")
    assert normaliser.stem(plural) == normaliser.stem("tylenol syrup")
    assert normaliser.contains("I gave her apap syrup.", "tylenol syrup")


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        ("Two bad rashes, sadly", "bad rash", "ash"),
        ("我咳嗽了三天，吃了vitamin片", "咳嗽", "嗽咳"),
        ("我咳嗽了三天，吃了vitamin片", "vitamins", "发烧"),
        ("今年は花粉症がひどい", "花粉症", "風邪"),
        ("วันนี้ปวดท้องมาก", "ปวดท้อง", "ปวดทอง"),
        ("기침이 심해요", "기침", "감기"),
        ("मुझे बुखार है", "बुखार", "खार"),
    ],
)
def test_a_phrase_is_found_in_any_script(text, inside, outside):
    normaliser = pickle.loads(pickle.dumps(Normaliser()))
    assert normaliser.contains(text, inside)
    assert not normaliser.contains(text, outside)


def test_aliases_and_shares_in_a_script_with_no_spaces():
    normaliser = Normaliser({"发烧": ["发热"]})
    assert normaliser.contains("孩子发热了", "发烧")
    assert normaliser.share_contained("孩子发热了", "发烧 咳嗽") == 0.5


@pytest.mark.parametrize(
    "pair",
    [
        "cramp/cramps", "cramp/cramping", "allergy/allergies", "cookie/cookies", "rash/rashes",
        "headache/headaches", "tomato/tomatoes", "dose/doses", "dose/dosing", "virus/viruses",
        "relapse/relapsed", "fry/fried", "fry/frying", "stop/stopped", "vape/vaping",
        "benzo/benzos", "wd/wds", "addy/addies",
        "night sweat/night sweats", "craving/cravings", "crohn/crohn's",
    ],
)  # fmt: skip
def test_inflections_share_a_key(pair):
    assert len(set(map(Normaliser().uninflected, pair.split("/")))) == 1


@pytest.mark.parametrize(
    "pair",
    [
        "organ/organization", "organ/organic", "in/ins", "on/one", "heroin/heroine", "new/news",
        "universe/university", "general/generic", "aid/aids", "even/evening", "her/herring",
        "hop/hoping", "can/canning", "animal/animation", "bed/b", "sever/severe",
    ],
)  # fmt: skip
def test_other_words_do_not(pair):
    assert len(set(map(Normaliser().uninflected, pair.split("/")))) == 2


def test_inflections_in_other_languages():
    french = Normaliser(language="fr").uninflected
    assert french("douleurs") == french("douleur")
    assert french("traitements") == french("traitement") != french("traite")


@pytest.mark.parametrize(
    ("pair", "same"),
    [
        ("migaine/migraine", True),
        ("levothyoxine/levothyroxine", True),
        ("carbs/crab", False),
        ("cathinine/cathinone", False),
        ("butylenes/butylones", False),
    ],
)
def test_dropped_letters_and_chemical_endings(pair, same):
    assert Speller().same(*pair.split("/")) == same


def test_an_exponent_is_not_another_digit():
    assert len({tidy(phrase) for phrase in ("10²", "10₂", "10⁻²", "102")}) == 4
    assert (tidy("10²"), tidy("CO₂"), tidy("m²")) == ("10^2", "co2", "m2")
    assert Normaliser().contains("about 10² cells", tidy("10² cells"))
