from datetime import datetime

import pytest

from gcensor_core.base.errors import InputError

DAYS = [datetime(2024, 1, 31), datetime(2024, 2, 1), None]


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1e3", "-.5", "NA", "#DIV/0!"], "number", [1000, -0.5, None, None]),
        (["1,234.5", "12", "1,234,567"], "number", [1234.5, 12, 1234567]),
        (["1.234,5", "1\u00a0000", "0,125"], "number", [1234.5, 1000, 0.125]),
        (["1.234", "2.500"], "number", [1.234, 2.5]),
        (["$1,200.50", "-$3", "($4.00)", "5-"], "number", [1200.5, -3, -4, -5]),
        (["15%", "2.5 %"], "number", [0.15, 0.025]),
        (["3 kg", "\u22124 kg", "\uff15 kg"], "number", [3, -4, 5]),
        (["TRUE", "false", ""], "boolean", [True, False, None]),
        (["Y", "n", "n/a"], "boolean", [True, False, None]),
        (["T", "Y", "T"], "category", ["t", "y", "t"]),
        (["NA", "EU", "eu "], "category", ["na", "eu", "eu"]),
        (["01234", "99501", "01234"], "category", ["01234", "99501", "01234"]),
        (["1.2.10", "1.2.11", "1.2.10"], "category", ["1.2.10", "1.2.11", "1.2.10"]),
        (["2024-01-31", "2024-02-01", ""], "date", DAYS),
        (["31/01/2024", "01/02/2024", ""], "date", DAYS),
        (["1/31/24", "2/1/24 12:00 AM", ""], "date", DAYS),
        (["31.01.2024", "1.2.2024", "NaT"], "date", DAYS),
        (["31-Jan-24", "February 1st, 2024", ""], "date", DAYS),
        (["2024-01-31T02:00:00+02:00", "2024/2/1", ""], "date", DAYS),
        (["[1, 2.5]", "[3, nan]", "[]"], "vector", [[1, 2.5], [3, None], None]),
        (["[1.  2.5]", "[ 3. -4.]"], "vector", [[1, 2.5], [3, -4]]),
        (["0,1,0", "1,1,0"], "vector", [[0, 1, 0], [1, 1, 0]]),
        (["a|b", "b", "A|b"], "tags", [["a", "b"], ["b"], ["a", "b"]]),
        (["['a', 'b']", "['c']", "[]"], "tags", [["a", "b"], ["c"], None]),
        (["[3, 17]", "[5]", "[1, 2, 3]"], "tags", [["3", "17"], ["5"], ["1", "2", "3"]]),
        (["tensor([1., 2.], device='cuda:0')", "tensor([3., 4.])"], "vector", [[1, 2], [3, 4]]),
        (["array([[1., 2.]], dtype=float32)", "[[3, 4]]"], "vector", [[1, 2], [3, 4]]),
        (["[np.float32(0.5), np.int64(2)]"] * 2, "vector", [[0.5, 2]] * 2),
        (["1,23,456", "4,9", "7"], "tags", [["1", "23", "456"], ["4", "9"], ["7"]]),
        (["a;b;c;d", "a;e;f", "g;h;i"], "tags", [[*"abcd"], [*"aef"], [*"ghi"]]),
        (["paid on time", "late, and then paid"], "text", ["paid on time", "late, and then paid"]),
        ([f"user{i}@example.org" for i in range(9)], "id-like", None),
        ([str(i) for i in range(30)], "id-like", None),
        (["same"] * 3, "constant", None),
        (["", ""], "empty", None),
    ],
)
def test_a_column_gets_its_kind_and_values(column, cells, kind, values):
    assert column(cells)[:2] == (kind, values)


@pytest.mark.parametrize(
    ("cells", "delimiter", "option", "choice", "first"),
    [
        (["1,234", "5"], "\t", "decimal", "point", 1234),
        (["1,234", "5"], "\t", "decimal", "comma", 1.234),
        (["1.234", "5"], ";", "decimal", ",", 1234),
        (["01/02/2024", "03/04/2024"], ",", "date_order", "dmy", datetime(2024, 2, 1)),
        (["01/02/2024", "03/04/2024"], ",", "date_order", "mdy", datetime(2024, 1, 2)),
        (["24-01-15", "23-02-16"], ",", "date_order", "ymd", datetime(2024, 1, 15)),
    ],
)
def test_an_ambiguous_column_needs_its_option(column, cells, delimiter, option, choice, first):
    with pytest.raises(InputError, match=cells[0]) as caught:
        column(cells, delimiter=delimiter)
    assert caught.value.field == option
    assert column(cells, delimiter=delimiter, **{option: choice})[1][0] == first


def test_other_columns_settle_an_ambiguous_one(read):
    graph, _ = read("id;n;rate;label\na;1.234;0,5;x\nb;12;1,25;y\n")
    assert graph.table.to_pydict() == {"n": [1234, 12], "rate": [0.5, 1.25]}


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1.5", "2", "about 3", "4"], "row 4 of my nodes has 'about 3'"),
        ([*map(str, range(1500)), "oops"], "row 1502 "),
        (["$1", "$2", "$5", "€3"], "'€3'"),
        (["1.5", "2.5", "3,5"], "'3,5'"),
        (["2024-01-31", "2024-02-30", "2024-03-01"], "'2024-02-30'"),
        (["[0.1 ... 0.9]", "[0.2 ... 0.8]"], "holds vectors, but row 2"),
        (["[0.5, 1]", "[0.5, 1]", "[0.5]"], "lists of 2 numbers, but row 4"),
    ],
)
def test_a_stray_cell_is_an_error_and_not_a_new_kind(column, cells, message):
    with pytest.raises(InputError, match=message):
        column(cells)


@pytest.mark.parametrize(
    ("cells", "name", "kind", "warning"),
    [
        (["1", "2", "3+"] * 4, "rooms", "category", "'3+'"),
        (["1", "inf", "3"], "ratio", "number", "'inf' in 1 node"),
        (["Spain", "Spain.", "Peru"], "land", "category", "period"),
        (["45300", "45350"], "open_date", "number", "spreadsheet"),
        ([f"c{i % 150}" for i in range(300)], "city", "category", "150 categories"),
        (["58", "17", "93", "20", "64"], "customerId", "id-like", "'customerId'"),
    ],
)
def test_a_doubtful_reading_is_reported(column, cells, name, kind, warning):
    found, _, warnings = column(cells, name)
    assert found == kind and warning in warnings


@pytest.mark.parametrize(
    ("cells", "name"),
    [
        (["192.168.100.101", "172.217.100.200"], "host"),
        (["+4915112345678", "+14155550100"], "contact"),
        (["415 555 0100", "212 555 0199"], "contact"),
        (["4155550100", "2125550199"], "phone_number"),
        (["612.345.678", "699.100.200"], "contact"),
        (["3 Broadway", "12 Broadway"], "address"),
        (["1.10", "1.1"], "app_version"),
        (["2.0", "2.1", "2.1.3"], "release"),
    ],
)
def test_codes_made_of_digits_are_categories(column, cells, name):
    kind, values, _ = column(cells * 2, name)
    assert (kind, len(set(values))) == ("category", len(cells))


@pytest.mark.parametrize(
    ("option", "cells", "first"),
    [
        ("tag_columns", ["3;17", "5;9"], ["3", "17"]),
        ("tag_columns", ["red big", "blue"], ["red", "big"]),
        ("vector_columns", ["1,234", "5,678"], [1, 234]),
        ("date_columns", ["20240131", "20240201"], DAYS[0]),
        ("boolean_columns", ["1", "0"], True),
    ],
)
def test_every_kind_can_be_stated(column, option, cells, first):
    assert column(cells, **{option: "value"})[1][0] == first


def test_options_overrule_the_guess(column):
    assert column(["1", "2.0"], category_columns="value")[:2] == ("category", ["1", "2"])
    assert column(["01", "02"], number_columns="2")[:2] == ("number", [1, 2])
    assert column(["a", "b"], text_columns="VALUE")[0] == "text"
    assert column(["1", "2"], ignore_columns="value")[0] == "ignored on request"
    assert column(["1", "-999", "tbd"], missing_values="-999, TBD")[1] == [1, None, None]


def test_thousands_among_bare_numbers_are_not_read_as_their_digits(column):
    assert column(["1.2k", "3k", "0", "45k"])[:2] == ("number", [1.2, 3, 0, 45])
    assert column(["1.2k", "3k", "950", "45k"] * 2)[0] == "category"
    with pytest.raises(InputError, match=r"row 2 .* has '1\.2k'"):
        column(["1.2k", "3k", "950", "45k"], number_columns="value")
