from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from olfbook import GUESSER, NORMOSMICS, OLDER_ADULTS, Observer, Staircase


@st.composite
def staircases(draw, most_pens=16, most_reversals=9):
    lowest = draw(st.integers(-2, 3))
    pens = range(lowest, lowest + draw(st.integers(2, most_pens)))
    reversals = draw(st.integers(1, most_reversals))
    numbers = st.integers(1, reversals)
    return Staircase(
        start=tuple(draw(st.sets(st.sampled_from(pens), min_size=1, max_size=2))),
        search_step=draw(st.integers(1, 4)),
        reversals=reversals,
        averaged=draw(numbers | st.sets(numbers, min_size=1).map(tuple)),
        pens=pens,
        stop_at_floor=draw(st.booleans()),
    )


noses = st.builds(Observer, st.floats(-2, 12), st.floats(0.2, 3), lapse=st.floats(0, 0.1))


def every_test(test, nose):
    """Each possible test as (chance, score, reversals, steps, triplets), by rules written anew."""
    low, high = test.pens[0], test.pens[-1]

    def go(chance, pen, last, turns, steps, triplets):
        p = float(nose.p_correct(pen))
        for hit, share, shown in ((False, 1 - p, 1), (False, p * (1 - p), 2), (True, p * p, 2)):
            odds, tally = chance * share, (steps + 1, triplets + shown)
            if not turns and not hit and pen > low:
                yield from go(odds, max(low, pen - test.search_step), None, turns, *tally)
                continue
            turned = hit != last or pen == (high if hit else low)
            now = turns + [pen] * turned
            if test.stop_at_floor and pen == low and not hit:
                yield odds, low, now + [low] * (test.reversals - len(now)), *tally
            elif len(now) == test.reversals:
                if isinstance(test.averaged, int):
                    yield odds, np.mean(now[-test.averaged :]), now, *tally
                else:
                    yield odds, np.mean([now[k - 1] for k in test.averaged]), now, *tally
            else:
                yield from go(odds, min(high, max(low, pen + 2 * hit - 1)), hit, now, *tally)

    for start in test.starts:
        yield from go(1 / len(test.starts), start, None, [], 0, 0)


@given(staircases(most_pens=4, most_reversals=4), noses)
def test_every_exact_law_equals_brute_force_enumeration(test, nose):
    chances, scores, turns, steps, triplets = zip(*every_test(test, nose), strict=True)
    pairs = [
        (test.exact(nose), scores),
        (test.exact_length(nose), steps),
        (test.exact_length(nose, "triplets"), triplets),
    ]
    pairs += [(test.exact_reversal(nose, k), pens) for k, pens in enumerate(np.transpose(turns), 1)]
    for law, values in pairs:
        expected = Counter()
        for value, chance in zip(values, chances, strict=True):
            expected[value] += chance
        assert law.pmf(list(expected)) == pytest.approx(list(expected.values()), abs=1e-12)


@pytest.mark.parametrize(
    ("settings", "mean", "ones", "steps"),
    [
        ({}, 2.566366, 0.393692, 17.2885),
        ({"start": 8}, 1.366902, 0.537793, 11.8333),
        ({"stop_at_floor": True}, 1.769248, 0.893961, 13.7913),
    ],
)
def test_a_guesser_matches_the_reference_values(settings, mean, ones, steps):
    test = Staircase(**settings)
    scores = test.exact(GUESSER)
    assert (scores.mean(), scores.pmf(1)) == pytest.approx((mean, ones), abs=5e-7)
    assert test.exact_length(GUESSER).mean() == pytest.approx(steps, abs=5e-5)


def test_an_average_nose_matches_the_reference_values():
    scores = Staircase().exact(Observer(9.4, 1.12))
    assert (scores.mean(), scores.std()) == pytest.approx((9.527542, 1.029632), abs=5e-7)


@pytest.mark.parametrize("people", [NORMOSMICS, OLDER_ADULTS])
def test_a_population_is_the_average_of_its_members(people):
    test, thresholds = Staircase(), np.linspace(-20, 60, 4001)
    given_each = test.exact_given(people, thresholds)
    density = people.thresholds.pdf(thresholds)[:, None]
    expected = integrate.simpson(given_each.to_numpy() * density, x=thresholds, axis=0)
    assert test.exact(people).probabilities == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("who", [GUESSER, Observer(15, 2, lapse=0.05), OLDER_ADULTS])
@pytest.mark.parametrize(
    "test",
    [Staircase(), Staircase(start=(7, 8), reversals=10, averaged=(2, 9), stop_at_floor=True)],
)
def test_simulation_follows_the_exact_laws(test, who):
    runs = test.simulate(who, 50_000, rng=1)
    for law, sample in [
        (test.exact(who), runs.scores),
        (test.exact_length(who), runs.steps),
        (test.exact_length(who, "triplets"), runs.triplets),
        (test.exact_reversal(who, 5), runs.reversals[:, 4]),
    ]:
        observed = np.searchsorted(np.sort(sample), law.values + 1e-9) / len(sample)
        assert np.abs(observed - law.cdf(law.values)).max() < stats.kstwo.isf(1e-4, len(sample))


@given(staircases(), st.integers(0, 1000))
def test_replaying_a_simulated_history_gives_the_same_test(test, seed):
    runs = test.simulate(OLDER_ADULTS if seed % 2 else NORMOSMICS, 8, rng=seed)
    for subject, trials in runs.trials.groupby("subject"):
        run = test.replay(trials.correct, start=trials.pen.iloc[0])
        assert run.score == pytest.approx(runs.scores[subject])
        assert list(run.trials.pen) == list(trials.pen)
        assert run.reversals == tuple(runs.reversals[subject, : len(run.reversals)])
        assert (run.at_floor, run.at_ceiling) == (runs.at_floor[subject], runs.at_ceiling[subject])


def test_histories_survive_later_use_of_the_generator_and_span_batches():
    rng = np.random.default_rng(1)
    runs = Staircase().simulate(NORMOSMICS, 20_000, rng)
    rng.random(10)
    assert np.array_equal(runs.reversals[:, 3:].mean(axis=1), runs.scores)
    assert np.array_equal(runs.scores, Staircase().simulate(NORMOSMICS, 20_000, rng=1).scores)


def test_the_worked_example():
    run = Staircase().follow([0, 0, 1, 1, 1, 1, 0, 1, 0, 1, 1])
    assert list(run.steps.pen) == [16, 14, 12, 13, 14, 13, 12]
    assert (run.reversals, run.next_pen) == ((12, 14, 12), 13)


def test_a_perfect_nose_scores_16_and_is_flagged_as_at_the_ceiling():
    run = Staircase().replay([True] * 14)
    assert (run.score, run.at_ceiling, run.at_floor) == (16, True, False)


def test_all_wrong_scores_1_and_is_flagged_as_at_the_floor():
    for test, answers in ((Staircase(), 15), (Staircase(stop_at_floor=True), 9)):
        run = test.replay([False] * answers)
        assert (run.score, run.at_ceiling, run.at_floor) == (1, False, True)


def test_an_early_touch_of_the_ceiling_is_not_flagged():
    assert not Staircase().replay([1, 1, 0, 0, 0] + [1, 1, 0] * 2 + [1, 1]).at_ceiling


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Staircase(reversals=0), "reversals=0"),
        (lambda: Staircase(reversals=10**9), "1 to 50"),
        (lambda: Staircase(reversals=2.5), "whole"),
        (lambda: Staircase(search_step=-2), "search_step=-2"),
        (lambda: Staircase(start=17), "start=17"),
        (lambda: Staircase(start=()), "at least one"),
        (lambda: Staircase(averaged=8), "averaged=8"),
        (lambda: Staircase(averaged=(3, 3)), "twice"),
        (lambda: Staircase(pens=range(10**12)), "2 to 100"),
        (lambda: Staircase(pens=range(16, 0, -1)), "steps of 1"),
        (lambda: Staircase(pens=16), "not a range"),
        (lambda: Staircase(stop_at_floor="no"), "True or False"),
        (lambda: Staircase().simulate(GUESSER, 10**10), "20,000,000"),
        (lambda: Staircase(100, 2, 50, 50, range(1, 101)).exact(NORMOSMICS), "simulate it"),
        (lambda: Staircase().exact(9.4), "Observer"),
        (lambda: Staircase().exact_reversal(GUESSER, 8), "number=8"),
        (lambda: Staircase().replay([True] * 13), "too short"),
        (lambda: Staircase().replay([True] * 15), "too long"),
        (lambda: Staircase().replay([True, "no"]), "Answer 2"),
        (lambda: Staircase().replay([np.nan]), "Answer 1"),
        (lambda: Staircase(start=(15, 16)).replay([True] * 14), "where this test began"),
    ],
)
def test_nonsense_is_refused_by_name(call, message):
    with pytest.raises(ValueError, match=message):
        call()
