"""Naming a text's language, and declining to."""

import pytest

from ipse.text.language import is_foreign, is_written_in, language_of

ENGLISH = "I cannot come to the office today, because my daughter is ill and she needs me."
GERMAN = "Ich kann heute nicht ins Büro kommen, weil meine Tochter krank ist und mich braucht."
CATALAN = "Avui no puc anar a l'oficina perquè la meva filla està malalta i em necessita."


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (ENGLISH, "English"),
        ("Water young tomato plants deeply at dusk", "English"),
        (GERMAN, "German"),
        ("Oh okay, das ist ja wirklich schön", "German"),
        ("hoy no puedo ir a la oficina porque estoy enfermo", "Spanish"),
        ("Hoje não posso ir ao escritório porque estou doente", "Portuguese"),
        ("Saya tidak bisa datang ke kantor hari ini karena sakit", "Indonesian"),
        ("Сьогодні я не можу прийти до офісу, бо захворів", "Ukrainian"),
        ("मैं आज दफ़्तर नहीं आ सकता क्योंकि मैं बीमार हूँ", "Hindi"),
        ("我今天生病了，不能去办公室。", "Chinese"),
        ("今日は病気なので会社に行けません。", "Japanese"),
    ],
)
def test_a_sentence_has_its_language(text, language):
    assert language_of(text) == language
    assert (is_written_in(text, language), is_written_in(text, "Turkish")) == (True, False)
    assert is_foreign(text) == (language != "English")


@pytest.mark.parametrize(
    "text", ["", "ok", "hola", "ciao bella", "danke, bis morgen", "好的", "👍 12 34 56 78 90"]
)
def test_a_short_message_has_none(text):
    assert (language_of(text), is_written_in(text, "English")) == (None, None)


def test_a_mixture_is_not_called_foreign():
    assert is_written_in(f"{GERMAN} {ENGLISH} {GERMAN}", "English") is None


def test_a_language_with_no_name_here_is_not_taken_for_its_neighbour():
    assert (language_of(CATALAN), is_written_in(CATALAN, "Spanish")) == (None, False)


@pytest.mark.parametrize(
    "text",
    [
        "soy vegana",
        "tengo asma",
        "hey, ich heiße Jo",
        "Llámame Ana",
        "Nein, niemals.",
        "好的",
        "я очень люблю the Beatles",
    ],
)
def test_a_few_words_can_be_foreign(text):
    assert is_foreign(text)


@pytest.mark.parametrize(
    "text",
    [
        *("", "No.", "vegan btw", "nurse, 34, Leeds", "Dinner at José Núñez", "I live in Quito."),
        *("i live in rio de janeiro", "call me siobhán", "my sister is in guadalajara"),
    ],
)
def test_terse_english_and_foreign_names_are_not(text):
    assert not is_foreign(text)
