"""Replies with other models' tokens, in other scripts, and in shapes that are no answer."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import parse_reply

BOTH = ("hay fever", "nasal spray")


@pytest.mark.parametrize(
    "reply",
    [
        "<|channel|>analysis<|message|>Toast?<|end|><|start|>assistant<|channel|>final "
        '<|constrain|>json<|message|>["hay fever", "nasal spray"]<|return|>',
        'analysisMaybe ["toast"].assistantfinalhay fever, nasal spray',
        "◁think▷toast, tea◁/think▷hay fever, nasal spray",
        "<seed:think>toast, tea</seed:think>hay fever, nasal spray",
        "<thought>\ntoast, tea\n</thought>\nhay fever, nasal spray",
        "<|channel>thought\ntoast, tea<channel|>hay fever, nasal spray<turn|>",
        "<|START_THINKING|>toast<|END_THINKING|><|START_RESPONSE|>hay fever, nasal spray<|END_RESPONSE|>",
        "<|begin_of_thought|>toast<|end_of_thought|><|begin_of_solution|>hay fever, nasal spray<|end_of_solution|>",
        "<think>toast</think><response>hay fever, nasal spray</response>",
        "Thinking...\ntoast, tea\n...done thinking.\n\nhay fever, nasal spray",
        "<answer>hay fever, nasal spray</answer><reasoning>toast, tea</reasoning>",
        "hay fever, nasal spray<|im_end|>\n<|im_start|>user\ntoast, tea",
        "<|start_header_id|>assistant<|end_header_id|>\n\nhay fever, nasal spray<|eot_id|>",
        "<s> hay fever, nasal spray</s>",
        "hay fever, nasal spray [/INST]",
        "[/INST] hay fever, nasal spray",
        "- hay fever\n- nasal spray<end_of_turn>",
        "hay fever; nasal spray<｜end▁of▁sentence｜>",
        "hay fever, nasal spray[|endofturn|]",
        "[[ ## reasoning ## ]]\ntoast, tea\n[[ ## keyphrases ## ]]\nhay fever, nasal spray\n[[ ## completed ## ]]",
        "hay fever | yes | illness\ntoast | no | food\nnasal spray | yes | remedy",
        "1. hay fever | illness\n2. nasal spray | remedy",
        "| Phrase | Key? |\n|--|--|\n| hay fever | Yes |\n| toast | No |\n| nasal spray | Yes |",
        "| Phrase | Negated |\n|--|--|\n| hay fever | No |\n| nasal spray | Yes |",
        '{"illness": "hay fever", "remedy": "nasal spray", "history": "none", "language": "en"}',
        '{"illness": ["hay fever"], "remedy": "nasal spray"}',
        '{"hay fever": "illness", "nasal spray": "remedy"}',
        '{"items": [{"illness": "hay fever", "illness_attributes": {"when": ["May"]}}, {"aid": "nasal spray"}]}',
        '{"name": "extract", "arguments": {"keyphrases": ["hay fever", "nasal spray"]}}',
        '{"properties": {"keyphrases": ["hay fever", "nasal spray"]}, "required": ["keyphrases"]}',
        '```python\nkeyphrases = ["hay fever", "nasal spray"]\n```',
        '```python\ndef f(x):\n    return ["toast"]\n```\nKeyphrases: hay fever, nasal spray',
        '["hay fever\\ud83e", "nasal spray", "\\udd27", "\ufffd"]',
        "hay fever\ud83e, nasal spray",
        "Mots-clés : hay fever, nasal spray",
    ],
)
def test_the_same_answer_in_other_formats(reply):
    parsed = parse_reply(reply, themes=["illness", "remedy"])
    assert (parsed.status, parsed.keyphrases) == ("ok", BOTH)


@pytest.mark.parametrize(
    ("reply", "phrases"),
    [
        ("咳嗽，发烧。", ("咳嗽", "发烧")),
        ("关键词：咳嗽，发烧；退烧药。", ("咳嗽", "发烧", "退烧药")),
        ("咳、熱；薬", ("咳", "熱", "薬")),
        ("以下是关键词：\n1、咳嗽\n2、发烧", ("咳嗽", "发烧")),
        ("（1）咳嗽：一种症状\n（2）发烧：体温升高", ("咳嗽", "发烧")),
        ("①咳嗽 ②发烧", ("咳嗽", "发烧")),
        ("症状：咳嗽；发烧", ("咳嗽", "发烧")),
        ("「花粉症」「点鼻薬」", ("花粉症", "点鼻薬")),
        ("● 花粉症\n● インフルエンザワクチン", ("花粉症", "インフルエンザワクチン")),
        ("키워드: 기침, 감기", ("기침", "감기")),
        ("الكلمات المفتاحية: سعال؛ حمى", ("سعال", "حمى")),
        ("١- سعال\n٢- حمى", ("سعال", "حمى")),
        ("खांसी, बुखार।", ("खांसी", "बुखार")),
        ("关键词：无", ()),
        ("toast | False | food", ()),
        ("-5 degrees, Rh-, Rh", ("-5 degrees", "Rh-", "Rh")),
        ("import duty\nreturn ticket", ("import duty", "return ticket")),
        ("analysis, model", ("analysis", "model")),
        ('["</s>", "<think>"]', ("</s>", "<think>")),
        ("['sneeze \\ud83e\\udd27', '\\ud83e']", ("sneeze 🤧",)),
    ],
)
def test_other_scripts_and_phrases_that_look_like_marks(reply, phrases):
    parsed = parse_reply(reply)
    assert (parsed.status, parsed.keyphrases) == ("ok", phrases)


@pytest.mark.parametrize(
    "reply",
    [
        "<|channel|>analysis<|message|>toast, tea<|end|>",
        "analysisToast, tea",
        "[THINK]- toast\n- tea",
        "<think>toast, tea</think>",
        "抱歉，我无法处理这个请求。",
        "这篇帖子讲述了作者的经历，并且提到了一些症状。",
        "申し訳ありませんが、お手伝いできません。",
        "عذرا، لا أستطيع المساعدة في ذلك.",
        '{"type": "object", "properties": {"keyphrases": {"type": "array"}}, "required": ["keyphrases"]}',
        '{"status": "failed", "message": "overloaded"}',
        '{"about": "The writer is unwell and asks what to take."}',
        '[{"kp": "toast", "why": "food"}]',
        '"{\\"keyphrases\\": [\\"toast\\", \\"tea\\"]}"',
        'STOP = ["of", "to"]\ndef keep(words):\n    return [w for w in words if w not in STOP]',
        '```js\nconst stop = ["of", "to"];\nfunction keep(w) { return w; }\n```\nTry it',
    ],
)
def test_what_cannot_be_read_is_never_ok(reply):
    parsed = parse_reply(reply)
    assert (parsed.status, parsed.keyphrases) == ("unparseable", ())


def test_a_cut_list_in_chinese_loses_its_unfinished_phrase():
    assert parse_reply("咳嗽、发烧、止", "length").keyphrases == ("咳嗽", "发烧")
    assert parse_reply("咳嗽、发烧、", "length").keyphrases == ("咳嗽", "发烧")


PIECES = [
    "<|end|>",
    "<think>",
    "</think>",
    "\ud83e",
    "\\udd27",
    "咳",
    "、",
    "：",
    "。",
    " | ",
    "no",
]


@given(st.lists(st.sampled_from([*PIECES, *'{}[]":,\n a①・']), max_size=14), st.booleans())
def test_every_parsed_reply_can_be_written(pieces, cut):
    parsed = parse_reply("".join(pieces), "length" if cut else "stop")
    assert "<|end|>" not in parsed.model_dump_json() or '"' in pieces
