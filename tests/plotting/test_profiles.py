import matplotlib.pyplot as plt
import numpy as np
import pytest

from pgmpy_local import class_profiles, plot, predict_proba, sample
from tests.inference.mixtures import CLASS, mixture, network
from tests.plotting.pictures import Picture, middle, svg_texts


def test_panels_show_the_table_largest_first():
    picture, profiles = Picture(plot(model := mixture(), CLASS)), class_profiles(model)
    picture.assert_tidy()
    sizes = profiles["size"].groupby(level=0).first().sort_values(ascending=False)
    for box, (state, size) in zip(picture.boxes, sizes.items(), strict=True):
        rows = profiles.loc[state].query("probability - overall >= 0.005")
        words = picture.words(box)
        assert words[::2] == [f"{CLASS} = {state}", *rows["condition"]]
        assert words[1::2] == [f"{p:.0%}" for p in [size, *rows["probability"]]]
        extents = [bar.get_window_extent() for bar in picture.bars]
        track, head, _, *rest = (e for e in extents if box.contains(*middle(e)))
        lengths = [bar.width / track.width for bar in [head, *rest[1::3]]]
        assert lengths == pytest.approx([size, *rows["probability"]])
        marks = [(middle(mark)[0] - track.x0) / track.width for mark in rest[2::3]]
        assert marks == pytest.approx(rows["overall"].tolist())


def test_small_classes_are_counted_but_not_drawn():
    model, (_, ax) = mixture(15), plt.subplots(figsize=(9, 6))
    assert plot(model, CLASS, ax=ax) is ax
    picture, rest = Picture(ax), np.sort(model.get_cpds(CLASS).values)[:3].sum()
    assert len(picture.boxes) == 12
    assert f"Left out: 3 smaller classes, {rest:.0%} in all." in dict(picture.texts)


def test_a_single_class():
    assert "Nothing sets it apart." in svg_texts(plot(mixture(1), CLASS))


def test_text_stays_text():
    states = {"$x$": [r"$\oops$", "b"], "$k$": ["$1$", "$2$"]}
    model = network(states, {"$x$": (["$k$"], np.eye(2)), "$k$": ([], [[0.5], [0.5]])}, ["$k$"])
    assert {"$k$ = $1$", r"$x$ = $\oops$"} <= svg_texts(plot(model, "$k$"))


@pytest.mark.parametrize("evidence", [None, {"a": "yes"}])
def test_latent_nodes_are_dashed(evidence):
    picture = Picture(plot(mixture(), evidence=evidence))
    [dashed] = [patch for patch in picture.ax.patches if patch.get_linestyle() == "--"]
    assert picture.words(dashed.get_window_extent())[0] == CLASS


def test_rows_count_for_their_most_probable_class():
    data = sample(model := mixture(), 200, random_state=0)
    counts = predict_proba(model, data, CLASS).idxmax(axis=1).value_counts()
    assert {f"{n} rows" for n in counts} <= svg_texts(plot(model, "a", data=data))
    assert CLASS not in data
    assert "200 rows" in svg_texts(plot(model, "a", data=data.assign(latent_class=1)))
    with pytest.raises(ValueError, match="Leave data out"):
        plot(model, CLASS, data=data)
