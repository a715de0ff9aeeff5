import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from olfbook import Staircase
from olfbook.figures import BeTheSubject, _explore, explore


@pytest.fixture
def shown(monkeypatch):
    outputs = []
    monkeypatch.setattr(_explore, "display", outputs.append)
    monkeypatch.delenv(_explore.STATIC, raising=False)
    return outputs


def line(ax, slope, name):
    ax.plot([0, 1], [0, slope])
    ax.set(ylim=(0, 5), title=name)


def test_the_site_and_jupyter_show_the_same_frames(shown, monkeypatch):
    settings = {"slope": [1, 2, 3], "name": ["a", "<b>"], "initial": {"slope": 1, "name": "a"}}
    explore(line, **settings)
    monkeypatch.setenv(_explore.STATIC, "1")
    explore(line, **settings)
    (slope, name, picture), html = shown[0].children, shown[1].data
    frames = json.loads(re.search(r'json">(.*)</script>', html)[1])
    assert len(set(frames)) == 6
    assert _explore.data_url(bytes(picture.value)) == frames[0]
    slope.index, name.index = 1, 1
    assert _explore.data_url(bytes(picture.value)) == frames[3]
    assert "<b>" not in html


def test_a_fault_in_the_drawing_is_not_swallowed(shown):
    with pytest.raises(ZeroDivisionError):
        explore(lambda ax, x: 1 / 0, x=[1, 2])


def test_too_many_frames_for_a_page_are_refused(shown, monkeypatch):
    monkeypatch.setenv(_explore.STATIC, "1")
    with pytest.raises(ValueError, match="200 combinations"):
        explore(line, slope=range(100), name="ab")


def look(game):
    """Pick the square whose centre has the most energy at the stripes' period."""
    wave = np.cos(2 * np.pi * np.arange(-36, 36) / 18)
    squares = [
        Image.open(io.BytesIO(p.value)).convert("L") for p in game.widget.children[1].children
    ]
    return int(np.argmax([np.asarray(s)[40:110, 39:111].mean(axis=0) @ wave for s in squares]))


def test_someone_who_looks_scores_well_and_can_save_without_overwriting(tmp_path):
    game = BeTheSubject(rng=1)
    while game.run.next_pen is not None:
        game.widget.children[2].children[look(game)].click()
    game.choose(0)  # a late click changes nothing
    assert game.run.score > 9
    first, second = game.save("fox", tmp_path), game.save("fox", tmp_path)
    assert (first.name, second.name) == ("staircase-fox-1.csv", "staircase-fox-2.csv")
    assert Staircase().replay(pd.read_csv(first).correct).score == game.run.score


@pytest.mark.parametrize("name", ["", "=1+1", "../up"])
def test_a_code_name_is_only_letters_and_digits(name, tmp_path):
    with pytest.raises(ValueError, match="code name"):
        BeTheSubject().save(name, tmp_path)
