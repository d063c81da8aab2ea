import pytest

from structpr.core.errors import InputError, StructprWarning
from structpr.formats.events import read_events


def log(*times):
    return "case;activity;time\n" + "".join(f"c;{n};{time}\n" for n, time in enumerate(times))


def test_interleaved_cases_are_sorted_stably(save):
    text = (
        "time:timestamp,case:concept:name,concept:name\n"
        '10,07,"Pay, in full"\n5,7,z\n9,07,Order\n5,7,a\n10,07,Close\n'
    )
    read = read_events(save(text))
    assert read.ids == ["07", "7"]
    assert read.strings == [["Order", "Pay, in full", "Close"], ["z", "a"]]
    assert read.lines == [2, 3]


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("10", "9,5"),
        ("1700000000000000001", "1700000000000000000"),
        ("2024-01-01T09:00:00Z", "2024-01-01 10:00:00+02:00"),
        ("2024-01-01T09:00:00.000000002", "2024-01-01T09:00:00.000000001"),
        ("2024-01-01 10:00 UTC", "2024-01-01 9:00 UTC"),
        ("01/02/2024 08:00", "31/01/2024 9:00"),
        ("2/1/2024", "1/31/2024"),
        ("1/2/24 1:00 PM", "1/2/24 12:30 AM"),
        ("01.02.2024", "02.01.2024"),
        ("2024/10/1", "2024/9/30"),
        ("1 Feb 2024", "January 31, 2024"),
        ("10:00", "9:59:59"),
        ("20240201", "20240131"),
        ("20240201080000", "20240131090000"),
        ("01022024 08:00", "31012024 09:00"),
        ("13/01/00", "31/12/99"),
        ("10000000", "9999999"),
    ],
)
def test_forms_of_time(save, later, earlier):
    assert read_events(save(log(later, earlier))).strings == [["1", "0"]]


def test_day_or_month_first(save):
    path = save(log("01/02/2024", "02/01/2024"))
    with pytest.raises(InputError, match=r"day-first or month-first.*--time-format"):
        read_events(path)
    for form, order in [("day-first", "10"), ("month-first", "01"), ("%d/%m/%Y", "10")]:
        assert read_events(path, time_format=form).strings == [list(order)]


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["2024-01-01", "soon"], ":3: the time 'soon' is not a date"),
        (["13/01/2024", "01/13/2024"], ":3: the time '01/13/2024' is not a date"),
        (["2024-01-01T09:00Z", "2024-01-01T10:00"], ":3: .* has no time zone"),
        (["2024-01-01 09:00", "10:00"], ":3: .* has no date"),
        (["999", "1,000"], ":3: .* thousands"),
        (["31/12/68", "13/01/69"], ":2: the time '31/12/68' may be in either century"),
        (["31012024", "01022024"], "may be number or day-first.*--time-format day-first"),
        (["310124", "10224"], "may be number or day-first"),
        (["1", ""], ":3: the time is empty"),
    ],
)
def test_bad_times(save, times, message):
    with pytest.raises(InputError, match=message):
        read_events(save(log(*times)))


def test_dates_and_times_in_two_columns(save):
    path = save("Case ID,Activity,Date,Time\nc,b,2024-01-02,08:00\nc,a,2024-01-01,09:00\n")
    assert read_events(path).strings == read_events(path, time="3+4").strings == [["a", "b"]]


def test_logs_without_a_known_column_of_times(save):
    assert read_events(save("case,activity\nc,b\nc,a\n")).strings == [["b", "a"]]
    with pytest.warns(StructprWarning, match="file's order"):
        read_events(save("case,activity,step\nc,b,2\n"))
    path = save("who,what,when\nc,b,2024-01-02\nc,a,2024-01-01\n")
    with pytest.raises(InputError, match="'when' seems to hold times"):
        read_events(path, "who", "what")
    assert read_events(path, "who", "what", "when").strings == [["a", "b"]]


@pytest.mark.parametrize("later", ["01022024", "1022024"])
def test_dates_of_digits_alone(save, later):
    path = save(log("31012024", later))
    assert read_events(path, time_format="day-first").strings == [["0", "1"]]
    assert read_events(path, time_format="number").strings == [["1", "0"]]


LIFECYCLES = (
    "case,activity,lifecycle:transition,time\n"
    "c,a,start,1\nc,b,start,2\nc,b,COMPLETE,3\nc,a,complete,4\nc,z,,5\nd,a,schedule,1\n"
)


def test_only_complete_events_count(save, notes):
    read = read_events(save(LIFECYCLES))
    assert (read.ids, read.strings) == (["c", "d"], [["b", "a", "z"], []])
    assert notes() == [
        "only complete events are read; --lifecycle all keeps 'schedule', 'start' too"
    ]


def test_other_transitions(save):
    path = save(LIFECYCLES)
    assert read_events(path, lifecycle="all").strings == [list("abbaz"), ["a"]]
    assert read_events(path, lifecycle="Start, schedule").strings == [["a", "b"], ["a"]]
    with pytest.raises(InputError, match=r"no event has the transition 'strat'.*'start'"):
        read_events(path, lifecycle="complete,strat")


@pytest.mark.parametrize("option", [{"lifecycle": "start"}, {"time_format": "day-first"}])
def test_options_without_their_column(save, option):
    with pytest.raises(InputError, match=r"--(lifecycle|time-format) needs a column"):
        read_events(save("case,activity\nc,a\n"), **option)


@pytest.mark.parametrize("rows", ["c\nc,a,b\n", "c,a,b,c,a\n", "c,a,b\nc\n"])
def test_rows_of_the_wrong_width_do_not_make_up_for_each_other(save, rows):
    with pytest.raises(InputError, match="the table has 2 columns"):
        read_events(save("case,activity\nc,a\nc,b\nc,a\n" + rows))
