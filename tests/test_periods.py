"""Periods shorter than a year, from dates as people and exports write them."""

import datetime
import random

import pandas
import pytest
from helpers import moved, topical_texts

import popvec

START = datetime.datetime(2019, 12, 20, tzinfo=datetime.UTC)
MOMENTS = [START + datetime.timedelta(hours=random.Random(n).randrange(24 * 150)) for n in range(600)]
SPELLINGS = {
    "ISO": lambda moment: moment.isoformat(),
    "ISO with Z": lambda moment: f"{moment:%Y-%m-%dT%H:%M:%S}.000Z",
    "Reddit": lambda moment: int(moment.timestamp()),
    "Reddit, as a float": lambda moment: f"{moment.timestamp():.1f}",
    "Twitter, in milliseconds": lambda moment: str(int(moment.timestamp()) * 1000),
    "Twitter": lambda moment: f"{moment:%a %b %d %H:%M:%S +0000 %Y}",
    "day first": lambda moment: f"{moment:%d.%m.%Y}",
    "month first": lambda moment: f"{moment.month}/{moment.day}/{moment.year} {moment:%I:%M %p}",
    "in words": lambda moment: f"{moment:%d %B %Y}",
    "without separators": lambda moment: f"{moment:%Y%m%d}",
}


def sizes(dates, **options):
    records = [{"created_time": date, "text": "tea"} for date in dates]
    return {row.group: row.documents for row in popvec.describe(records, by="created_time", **options)}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_gives_the_periods_that_pandas_does(spelling):
    days, dates = pandas.Series(MOMENTS).dt, list(map(SPELLINGS[spelling], MOMENTS))
    expected = {
        "day": days.strftime("%Y-%m-%d"),
        "week": days.strftime("%G-W%V"),
        "Month": days.strftime("%Y-%m"),
        "quarter": days.year.astype(str) + "-Q" + days.quarter.astype(str),
        "year": days.year.astype(str),
    }
    for period, names in expected.items():
        assert list(sizes(dates, period=period).items()) == sorted(names.value_counts().items())
    assert sizes(dates) == sizes(dates, period="month")


@pytest.mark.parametrize(("days", "first"), [(9, "2019-12-20"), (60, "2019-W51"), (900, "2019-Q4"), (2000, "2019")])
def test_the_default_period_suits_the_span(days, first):
    assert next(iter(sizes([START.date() + datetime.timedelta(day) for day in range(days)]))) == first


@pytest.mark.parametrize(
    ("dates", "period", "phrase"),
    [
        (["03/04/2020", "05/06/2020"], "month", "could have its day or its month first"),
        (["03/04/2020", "05/06/2020"], None, "could have its day or its month first"),
        (["13/04/2020", "05/16/2020"], "month", "has its day first, and '05/16/2020' its month"),
        (["2020-03", "2020-04-02"], "week", "'2020-03' .* does not say which week"),
        (["2020-03-01", "2020-03-09"], "month", "all lie in 2020-03"),
        (["2020031412", "2020051412"], "month", "Unix time, or a date and an hour"),
    ],
)
def test_dates_that_settle_nothing_get_a_message(dates, period, phrase):
    with pytest.raises(popvec.InputError, match=phrase):
        sizes(dates, period=period)


def test_what_a_date_does_say_is_used():
    assert sizes(["03/04/2020", "05/06/2021"]) == {"2020": 1, "2021": 1}
    assert sizes(["2020-03", "2020 Q2"], period="quarter") == {"2020-Q1": 1, "2020-Q2": 1}
    with pytest.raises(popvec.SettingsError, match="quarter, month, week or day"):
        sizes(["2020"], period="fortnight")


def test_every_study_takes_a_short_period(saved):
    records = [
        {"created_utc": int(at.timestamp()), "side": n % 2, "text": moved(text) if 3 <= at.month < 12 else text}
        for n, (at, text) in enumerate(zip(MOMENTS * 3, topical_texts(1800)))
    ]
    first = popvec.change(records)[0]
    assert (first.word, first.period, first.stands_out) == ("mouse", "2020-03", True)
    by_month, months = {"by": "created_utc", "period": "month"}, ["2019-12", *(f"2020-0{n}" for n in range(1, 6))]
    assert list(popvec.senses(records, "mouse", **by_month)[0].shares) == months
    assert [row.group for row in popvec.scale(saved, records, "tea", "dog", **by_month).groups] == months
    assert popvec.keywords(records, **by_month).summary["groups"] == months
    assert [moment.label for moment in popvec.Concordance(saved, records).timeline("mouse")] == months
    assert "created_utc (by week)" in popvec.compare(records, by="side", control="created_utc", period="week").methods()
    assert popvec.regress(records, "mouse", "created_utc")[0].significant
    assert len(popvec.read(records, where="created_utc>=2020-03-01")) == 3 * sum(3 <= at.month < 12 for at in MOMENTS)
