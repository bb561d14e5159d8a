import json
from pathlib import Path

import pytest

import harness


def saved(text, encoding, name="a.csv"):
    Path(name).write_bytes(f"text;tags\r\n{text};x\r\n".encode(encoding))
    return name


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("После укола сильно болит рука", "cp1251"),
        ("Μετά την ένεση πονάει το χέρι μου", "cp1253"),
        ("İğneden sonra kolum çok ağrıyor", "cp1254"),
        ("ذراعي تؤلمني بعد الحقنة", "cp1256"),
        ("打针以后我的胳膊很疼", "gbk"),
        ("注射のあと腕が痛いです", "cp932"),
        ("주사를 맞고 팔이 아파요", "cp949"),
    ],
)
def test_what_windows_saves_in_other_languages(text, encoding):
    assert [post.text for post in harness.read_posts(saved(text, encoding))] == [text]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize(
    "text",
    ["café", "it’s “fine” – ok", "naïve", "Übelkeit", "25 µg at 39°C or more", "¿qué año?", "£20"],
)
def test_short_files_need_no_flag(text, encoding):
    assert [post.text for post in harness.read_posts(saved(text, encoding))] == [text]


def test_a_named_encoding_is_used_by_every_reader(cli):
    Path("set").mkdir()
    files = {
        "a.csv": "text\nболь\n",
        "a.jsonl": '{"text": "боль"}',
        "a.json": '[{"text": "боль"}]',
        "a.conll": "боль O\n",
        "set/1.txt": "боль",
    }
    for name, content in files.items():
        Path(name).write_bytes(content.encode("koi8-r"))
        printed = cli("data", "convert", name.split("/")[0], "--encoding", "KOI8-R").stdout
        assert json.loads(printed)["text"] == "боль"
    assert [post.text for post in harness.curate("a.csv", encoding="koi8-r")] == ["боль"]
    assert "--encoding" in cli("data", "convert", "a.csv", "--encoding", "utf8", status=2).stderr
    assert "'zip'" in cli("data", "convert", "a.csv", "--encoding", "zip", status=2).stderr


def test_utf_8_may_have_a_byte_order_mark_when_it_is_named():
    Path("a.jsonl").write_text('{"text": "é"}', "utf-8-sig")
    assert [post.text for post in harness.read_posts("a.jsonl", encoding="UTF8")] == ["é"]


@pytest.mark.parametrize(
    ("text", "encoding", "notes"),
    [
        ("Trzecią noc nie mogę zasnąć", "cp1250", 1),
        ("болит голова", "cp1251", 1),
        ("é", "utf-16", 0),
    ],
)
def test_a_guessed_code_page_is_named_once(capsys, text, encoding, notes):
    path = saved(text, encoding)
    list(harness.read_posts(path))
    assert capsys.readouterr().err.count("--encoding") == notes
    assert [post.text for post in harness.read_posts(path, encoding=encoding)] == [text]
    assert not capsys.readouterr().err


def test_a_folder_in_a_code_page_gets_one_note(capsys):
    Path("set").mkdir()
    for number in range(3):
        Path(f"set/{number}.txt").write_bytes("болит голова".encode("cp1251"))
    assert len(list(harness.read_posts("set"))) == 3
    assert capsys.readouterr().err.count("Windows-1251") == 1
