import numpy as np
import pandas as pd
import pytest

from pgmpy_local.series.clock import Clock, time_index

KEPT = [*range(10), 12, 13, *range(20, 38)]


def dates(freq, start="2024-03-20", **options):
    return pd.date_range(start, periods=40, freq=freq, **options)


@pytest.mark.parametrize(
    ("index", "period"),
    [
        (pd.RangeIndex(40), None),
        (pd.Index(np.arange(1900, 2100, 5), name="year"), None),
        (pd.Index(np.arange(40) / 10), None),
        (pd.timedelta_range(0, periods=40, freq="50ms"), None),
        (dates("h", "2024-03-30", tz="Europe/Berlin"), 24),
        (dates("D", tz="Europe/Berlin"), 7),
        (dates("B"), 5),
        (dates("W"), None),
        (pd.date_range("2024", periods=40, freq="us"), None),
        (dates("28D"), None),
        (dates("MS"), 12),
        (dates("ME"), 12),
        (dates("QE"), 4),
        (dates("YS", "1700"), None),
        (pd.period_range("1959Q1", periods=40, freq="Q"), 4),
        (pd.period_range("2020-01-01", periods=40, freq="D"), 7),
    ],
)
def test_finds_gaps_the_season_and_the_next_labels(index, period):
    seen, runs = index[KEPT], np.zeros(len(KEPT), int)
    clock = Clock.of(seen, runs)
    assert (clock.ticks(seen, runs).tolist(), clock.period) == (KEPT, period)
    following, expected = clock.following(seen, 2), index[38:]
    assert following.tolist() == (
        pytest.approx(expected) if index.dtype == float else list(expected)
    )
    assert clock.ticks(index[35:], runs[:5]).tolist() == [35, 36, 37, 38, 39]


@pytest.mark.parametrize("freq", ["BME", pd.offsets.CDay(holidays=["2024-03-29", "2024-05-13"])])
def test_follows_the_indexs_own_calendar(freq):
    index, runs = dates(freq), np.zeros(38, int)
    clock = Clock.of(index[:38], runs, index.freq)
    assert clock.ticks(index[:38], runs).tolist() == list(range(38))
    assert clock.following(index[:38], 2).tolist() == index[38:].tolist()


@pytest.mark.parametrize("labels", [["01/02/2024", "01/03/2024"], [202311, 202312, 202401]])
def test_refuses_dates_in_disguise(labels):
    with pytest.raises(ValueError, match="not as dates"):
        time_index(pd.Index(labels))


@pytest.mark.parametrize(
    "labels",
    [
        dates("D").date,
        dates("D").strftime("%Y/%m/%d"),
        dates("D", tz="Europe/Berlin").astype(str),
        dates("QS").to_period("Q").astype(str),
        np.arange(40).astype(object),
        dates("MS").strftime("%b %Y"),
        dates("MS").strftime("%Y-%B"),
        dates("MS").strftime("%YM%m"),
        dates("D").strftime("%d %b %Y"),
        dates("D").strftime("%B %d, %Y"),
        dates("QS").to_period("Q").strftime("Q%q %Y"),
        [f"week {week}" for week in range(40)],
        [str(year) for year in range(1980, 2020)],
    ],
)
@pytest.mark.parametrize("dtype", [object, "category"])
def test_times_as_objects_or_text_are_times(labels, dtype):
    index, runs = time_index(pd.Index(labels, dtype=dtype)[KEPT]), np.zeros(len(KEPT), int)
    assert Clock.of(index, runs).ticks(index, runs).tolist() == KEPT


@pytest.mark.parametrize(
    "labels",
    [
        ["spring", "summer"],
        ["Dec 14", "Nov 14"],
        ["déc. 2014", "nov. 2014"],
        ["2014 week 2", "2014 week 1"],
        ["week 1", 2],
        pd.interval_range(0, 2),
    ],
)
def test_refuses_labels_that_tell_no_order(labels):
    with pytest.raises(ValueError, match="do not tell the order in time"):
        time_index(pd.Index(labels))


@pytest.mark.parametrize(
    ("index", "message"),
    [
        (dates("D")[::-1], "out of order"),
        (dates("D")[[0, 1, 1, 2]], "2024-03-21 00:00:00 more than once"),
        (pd.Index([0, 1, 2, 0, 1]), "pass groups"),
        (pd.Index([0, 1, 2.4, 3.4]), "from 1.0 to 2.4, which is not a whole number of steps"),
    ],
)
def test_refuses_an_index_that_is_no_time(index, message):
    runs = np.zeros(len(index), int)
    with pytest.raises(ValueError, match=message):
        Clock.of(index, runs).ticks(index, runs)
