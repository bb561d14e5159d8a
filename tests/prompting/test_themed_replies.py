"""Replies that give each phrase a theme, in the forms that models write them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.prompting.themed.replies import ThemedReader
from tests.support.files import WORDS

THEMES = ["drug", "side effects", "work, money & law", "other"]
READER = ThemedReader(THEMES)
KRATOM, NAUSEA, COLD = ("kratom", "drug"), ("nausea", "side effects"), ("chills", "side effects")


def read(reply, finish="stop", reader=READER):
    parsed = reader.parse(reply, finish)
    themes = parsed.themes or [None] * len(parsed.keyphrases)
    return list(zip(parsed.keyphrases, themes, strict=True))


@pytest.mark.parametrize(
    "reply",
    [
        '[{"phrase": "kratom", "category": "DRUG"}, {"type": "Side_Effects", "name": "nausea"}]',
        '{"keyphrases": [{"keyphrase": "kratom", "label": "drugs"}, ["nausea", "side effect"]]}',
        '{"keyphrases": [{"kratom": "drug"}, {"side effects": "nausea"}]}',
        '{"keyphrases": {"Drug": ["kratom"], "side-effects": ["nausea"], "other": []}}',
        '{"reasoning": "drug", "drug": "kratom", "side effects": "nausea", "other": "none"}',
        '{"kratom": "drug", "nausea": "side effects"}',
        '{"keyphrases": ["kratom", "nausea"], "themes": ["drug", "side effects"]}',
        '{"keyphrases": ["kratom (drug)", "nausea: side effects"]}',
        '{"keyphrases": "kratom (drug); nausea (side effects)"}',
        '{"themes": [{"name": "drug", "keyphrases": ["kratom"]},'
        ' {"theme": "side effects", "phrases": ["nausea"]}]}',
        '{"text": "kratom", "theme": "drug"}\n{"text": "nausea", "theme": "side effects"}',
        "```json\n[{'text': 'kratom', 'theme': 'drug'},"
        " {'text': 'nausea', 'theme': ['side effects']},]\n```",
        'Drug: ["kratom"]\nSide effects: ["nausea"]',
        "Drug: kratom\nSide effects: nausea\nOther: none",
        "Keyphrases: Drug: kratom; Side effects: nausea",
        "Sure, here they are.\n\n## DRUGS\n- kratom\n\n## Side effects\n- nausea\n\nHope it helps!",
        "1. **Drug**\n   - kratom\n2. **Side Effects**:\n   - nausea - felt each morning",
        "- drug\n  - kratom\n- side effects\n  - nausea",
        "Theme: drug\nKeyphrases: kratom\n\nTheme: side effects\nKeyphrases: nausea",
        "Drug: kratom\nSide effects: nausea\nOther: There is nothing of this kind.",
        "Drug: kratom\nSide effects: nausea\n\nExplanation:\nDrug: it is named twice",
        "Drug: maybe coffee\nNo, that is incidental.\nKeyphrases: kratom (drug); nausea (side effects)",
        "| # | Theme | Keyphrase |\n|--|--|--|\n| 1 | Drug | kratom |\n| 2 | Side effects | nausea |",
        "Phrase | Type | Why\n--- | --- | ---\nkratom | drug | named\nnausea | side effects | felt",
        "| Drug | Side effects |\n|---|---|\n| kratom | nausea |\n| - | |",
        "| kratom | drug |\n| nausea | side effects |",
        "| Phrase | Keep | Theme |\n|-|-|-|\n| kratom | yes | drug |\n| tea | no | drug |\n"
        "| nausea | yes | side effects |",
        "Keyphrases: kratom (drug) nausea (side effects)",
        "The keyphrases are kratom (drug) and nausea (side effects).",
        "kratom | drug\nnausea | side effects",
        "kratom: drug\r\nnausea: side effects\r\n",
        '- **kratom** (drug): taken daily\n- "nausea" [Side Effects] - after it',
        "1. **kratom**: drug\n2. nausea - *side effects*",
        "- kratom\n  - Theme: drug\n- nausea\n  - Theme: side effects",
        "kratom (theme: drug), nausea (Theme: side effects).",
        "<think>Drug: tea</think>kratom (drug)\nnausea (side effects)",
    ],
)
def test_each_form_gives_the_same_answer(reply):
    assert read(reply) == [KRATOM, NAUSEA]
    assert READER.parse(reply, "stop").status == "ok"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (
            '[{"text": "kratom", "theme": "plant"}, {"text": "tea"}]',
            [("kratom", None), ("tea", None)],
        ),
        ("Keyphrases: kratom (plant); nausea (side effects)", [("kratom", None), NAUSEA]),
        ("Drug:\n- kratom\nPlaces:\n- ohio", [KRATOM, ("ohio", None)]),
        ("- Drug: kratom\n- Places: ohio, utah", [KRATOM, ("ohio", None), ("utah", None)]),
        ("Drug: naloxone (Narcan)", [("naloxone (Narcan)", "drug")]),
        ("Keyphrases: naloxone (Narcan) (drug)", [("naloxone (Narcan)", "drug")]),
        ("Keyphrases: drug (other); Drug (drug)", [("drug", "other"), ("Drug", "drug")]),
        ("Keyphrases: drug", [("drug", None)]),
        ('["kratom", "drug"]', [("kratom", None), ("drug", None)]),
        ("Other:\n- drug\n- rent", [("drug", "other"), ("rent", "other")]),
        ("kratom (drug); Kratom (DRUG); kratom (other)", [KRATOM, ("kratom", "other")]),
        ("| Theme | Phrases |\n|-|-|\n| side effects | nausea |\n| | chills |", [NAUSEA, COLD]),
        ("rent (work, money and law)", [("rent", "work, money & law")]),
        ("Keyphrases: none", []),
        ('{"keyphrases": [{"text": "None", "theme": "other"}]}', []),
        ('{"drug": [], "other": []}', []),
    ],
)
def test_unknown_themes_and_phrases_that_look_like_themes(reply, expected):
    assert read(reply) == expected
    assert READER.parse(reply, "stop").status == "ok"


@pytest.mark.parametrize(
    "reply",
    [
        '{"keyphrases": [{"text": "kratom", "theme": "drug"}, {"text": "nausea", "theme": "si',
        '{"keyphrases": [{"text": "kratom", "theme": "drug"}, {"text": "nau',
        "Keyphrases: kratom (drug); nausea (side eff",
        "Drug: kratom\nSide effects: nau",
    ],
)
def test_a_cut_reply_keeps_only_whole_phrases(reply):
    assert read(reply, "length") == [KRATOM]


def test_a_refusal_or_talk_is_no_answer():
    assert READER.parse("I can't help with that.\nDrug: use is risky", "stop").status == "refused"
    assert (
        READER.parse("That sounds hard, and I hope you are well.", "stop").status == "unparseable"
    )


def test_themes_in_other_scripts_and_named_like_fields():
    assert read("STRASSE: Ring\n症状：头痛", reader=ThemedReader(["Straße", "症状"])) == [
        ("Ring", "Straße"),
        ("头痛", "症状"),
    ]
    reader = ThemedReader(["name", "class"])
    assert read('{"name": "Ada", "class": "algebra"}', reader=reader) == [
        ("Ada", "name"),
        ("algebra", "class"),
    ]


def grouped(pairs):
    return {theme: [p for p, its in pairs if its == theme] for _, theme in pairs}


WRITERS = [
    lambda pairs: json.dumps({"keyphrases": [{"text": p, "theme": t} for p, t in pairs]}),
    lambda pairs: f"Here:\n```json\n{json.dumps(grouped(pairs), indent=2)}\n```",
    lambda pairs: "Keyphrases: " + "; ".join(f"{p} ({t})" for p, t in pairs),
    lambda pairs: ", ".join(f"{p} ({t})" for p, t in pairs),
    lambda pairs: "\n".join(f"{n}. {p} ({t})" for n, (p, t) in enumerate(pairs, 1)),
    lambda pairs: "\n".join(f"- {p}: {t}" for p, t in pairs),
    lambda pairs: "\n".join(f"**{t}:** {', '.join(ps)}" for t, ps in grouped(pairs).items()),
    lambda pairs: "\n".join(f"### {t}\n- " + "\n- ".join(ps) for t, ps in grouped(pairs).items()),
    lambda pairs: "| Phrase | Theme |\n|-|-|\n" + "\n".join(f"| {p} | {t} |" for p, t in pairs),
    lambda pairs: (
        "| Theme | Keyphrases |\n|-|-|\n"
        + "\n".join(f"| {t} | {', '.join(ps)} |" for t, ps in grouped(pairs).items())
    ),
]
phrases = st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(" ".join)
answers = st.dictionaries(phrases, st.sampled_from(THEMES), min_size=1, max_size=6)


@pytest.mark.parametrize("writer", WRITERS)
@given(answer=answers, case=st.sampled_from([str.lower, str.upper, str.title]))
def test_what_is_written_is_read_back(writer, answer, case):
    reply = writer([(phrase, case(theme)) for phrase, theme in answer.items()])
    assert sorted(read(reply)) == sorted(answer.items())


@given(answer=answers, writer=st.sampled_from(WRITERS[:1] + WRITERS[2:5]), data=st.data())
def test_a_reply_cut_anywhere_gives_no_phrase_a_wrong_theme(answer, writer, data):
    reply = writer(list(answer.items()))
    cut = reply[: data.draw(st.integers(0, len(reply)))]
    assert {pair for pair in read(cut, "length") if pair[1]} <= set(answer.items())


PIECES = [*THEMES, *'|\n\n:;,()[]{}"-*# ', "Theme", "text", "Keyphrases:", "tea", "\U000f0001"]


@given(
    st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.sampled_from(["stop", "length"])
)
def test_any_reply_gives_known_themes_and_clean_phrases(reply, finish):
    for phrase, theme in read(reply, finish):
        assert theme in (*THEMES, None)
        assert phrase.strip() and phrase.isascii()
