import pytest

from olfbook.checks import check, coach, quoted


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("12.2%", 0.12157, 0.1214),
        ("0.50", 0.504, 0.506),
        ("-0.3", -0.33, 0.3),
        ("1,023", 1023, 1022),
        ("<0.001", 0.0009, 0.0011),
        ("≥20", 20, 19.75),
        ("87+", 87.8, 86.9),
    ],
)
def test_a_quoted_number_is_held_to_its_last_digit(text, right, wrong):
    quoted(right, text)
    with pytest.raises(AssertionError, match="The text says"):
        quoted(wrong, text)


@pytest.mark.parametrize("answer", [None, 0.6, "0.5", [0.5, 0.5], float("nan"), {}, object()])
def test_the_book_fails_on_anything_but_the_right_answer(answer):
    with pytest.raises(AssertionError, match="Halve it"):
        check(answer, 0.5, within=0.01, hint="Halve it.")


@pytest.mark.parametrize(
    ("answer", "reply"),
    [(None, "not answered yet"), (0.6, "Hint: Halve it."), ("?", "Hint"), (0.505, "Correct")],
)
def test_students_get_a_reply_that_does_not_give_the_answer(answer, reply, capsys):
    coach(answer, 0.5, within=0.01, hint="Halve it.")
    said = capsys.readouterr().out
    assert reply in said
    assert "0.5" not in said
