import numpy as np
import pandas as pd
import pytest

from olfbook import NORMOSMICS, OLDER_ADULTS, Staircase, irt, sheets

PENS = [6, 5, 4, 2, 1, 0]
TRIALS = irt.simulate_trials(PENS, OLDER_ADULTS, 30, rng=1).drop(columns="threshold")
TRIALS = TRIALS.assign(subject=TRIALS.subject.map("{:03}".format), correct=1 * TRIALS.correct)
KEY = dict(zip(PENS, "BCAACB", strict=True))
CHOSEN = TRIALS.pen.map(KEY).where(
    TRIALS.correct == 1, TRIALS.pen.map(KEY).map({"A": "b", "B": "c", "C": "a"})
)


def wide(answers, header="pen {}"):
    table = TRIALS.assign(correct=answers).pivot(index="subject", columns="pen", values="correct")
    return table[PENS].rename(columns=header.format).reset_index()


@pytest.mark.parametrize("kind", ["frame", "csv", "xlsx"])
@pytest.mark.parametrize(
    ("sheet", "options"),
    [
        (TRIALS, {}),
        (
            TRIALS.assign(correct=TRIALS.correct == 1).set_axis(
                ["ID", "Dilution", "Right"], axis=1
            ),
            {},
        ),
        (TRIALS.assign(correct=TRIALS.correct.map({1: "Yes", 0: "no "})), {}),
        (
            TRIALS.set_axis(["who", "conc", "ok"], axis=1),
            {"columns": {"subject": "who", "pen": "conc", "correct": "ok"}},
        ),
        (TRIALS.drop(columns="correct").assign(response=CHOSEN), {"key": KEY}),
        (TRIALS.drop(columns="correct").assign(response=CHOSEN, target=TRIALS.pen.map(KEY)), {}),
        (TRIALS.assign(trial=6 - TRIALS.pen).sort_values(["subject", "pen"]), {}),
        (wide(TRIALS.correct), {}),
        (wide(1.0 * TRIALS.correct, "{}"), {}),
        (wide(CHOSEN, "P{}"), {"key": KEY}),
        (
            wide(CHOSEN, "Q{}x"),
            {"pens": {f"Q{p}x": p for p in PENS}, "key": {f"Q{p}x": KEY[p] for p in PENS}},
        ),
    ],
)
def test_every_layout_gives_the_same_trials(tmp_path, kind, sheet, options):
    source = sheet if kind == "frame" else tmp_path / f"in.{kind}"
    if kind == "csv":
        sheet.to_csv(source, sep=";", decimal=",", index=False)
    elif kind == "xlsx":
        sheet.to_excel(source, index=False, startrow=2)
    got = sheets.read_trials(source, **options)
    assert got[list(TRIALS)].to_numpy().tolist() == TRIALS.to_numpy().tolist()


def test_replies_are_kept_and_a_blank_is_never_wrong():
    sheet = pd.DataFrame(
        {
            "id": ["a"],
            "age": 80,
            "pen 1": -2,
            "pen 1b": "Don’t know",
            "pen 2": 7.0,
            "pen 3": None,
            "pen 4": 0,
        }
    )
    got = sheets.read_trials(sheet, dont_know=-2, refused=[7, 9])
    assert got.to_numpy().tolist() == [
        ["a", 1, irt.DONT_KNOW, 80], ["a", 1, irt.DONT_KNOW, 80],
        ["a", 2, irt.REFUSED, 80], ["a", 4, 0, 80],
    ]  # fmt: skip
    with pytest.warns(UserWarning, match="no answers.*'b'"):
        sheets.read_trials(pd.DataFrame({"id": ["a", "b"], "pen 1": [1, None]}))


@pytest.mark.parametrize(
    ("sheet", "options", "message"),
    [
        (TRIALS.assign(correct=TRIALS.correct + 1), {}, "correct is '2'"),
        (
            TRIALS.assign(correct=TRIALS.correct.mask(TRIALS.index == 3)),
            {},
            "row 3: correct is blank",
        ),
        (
            TRIALS.assign(subject=TRIALS.subject.mask(TRIALS.index == 3)),
            {},
            "row 3: subject is blank",
        ),
        (wide(CHOSEN.mask(TRIALS.index == 7, "9")), {"key": KEY}, "row 1: pen 5 is '9'"),
        (wide(TRIALS.correct).assign(pen3_again=1), {}, "may be triplets too"),
        (wide(CHOSEN), {"key": {6: "A"}}, "no entry for pen 5"),
        (wide(TRIALS.correct).assign(subject="a"), {}, "earlier row"),
        (TRIALS.drop(columns="subject"), {}, "No column for subject"),
    ],
)
def test_what_cannot_be_read_is_named_and_never_marked_wrong(sheet, options, message):
    with pytest.raises(ValueError, match=message):
        sheets.read_trials(sheet, **options)


def test_staircases_are_scored_both_ways_and_the_first_departure_is_named():
    test = Staircase(start=(15, 16))
    runs = test.simulate(OLDER_ADULTS, 40, rng=1)
    trials = runs.trials.copy()
    trials.loc[trials.index[trials.subject == 1][4:], "pen"] += 1
    trials = trials.drop(trials.index[trials.subject == 2][-1])
    got = sheets.score_staircases(trials, test)
    sound = ~np.isin(range(40), [1, 2])
    assert list(got.score[sound]) == list(runs.scores[sound]) and got.score[~sound].isna().all()
    assert list(got.bound[sound] == "floor") == list(runs.at_floor[sound])
    assert "(triplet 5) used pen" in got.problem["1"] and "too short" in got.problem["2"]
    assert list(got.threshold) == pytest.approx(list(irt.score(trials, NORMOSMICS).threshold))
