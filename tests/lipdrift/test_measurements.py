from dataclasses import replace

import numpy as np
import pytest

from lipdrift import LipdriftError, Measurements


def table(*columns):
    values = np.arange(2.0 * len(columns)).reshape(2, -1)
    return replace(Measurements.from_matrix(values), columns=columns)


def test_columns_are_matched_by_name_whatever_their_case():
    ordered = table("Height", "width").between(0, 1).in_order_of(["width", "height"])
    assert (ordered.columns, ordered.values.tolist()) == (("width", "height"), [[1, 0], [3, 2]])


def test_case_counts_where_it_tells_columns_apart():
    assert table("X_48", "x_48").in_order_of(["x_48", "X_48"]).values[0].tolist() == [1, 0]


def test_without_names_on_either_side_the_order_stands():
    named, unnamed = table("a", "b"), Measurements.from_matrix(np.eye(2))
    assert named.in_order_of(()) is named.in_order_of(["a", "b"]) is named
    assert unnamed.in_order_of(["a", "b"]) is unnamed


def test_a_missing_column_is_refused_and_a_spare_one_is_left_out():
    with pytest.raises(LipdriftError, match="no column is named 'b': the table has 'a', 'c'"):
        table("a", "c").in_order_of(["a", "b"])
    assert table("c", "a").in_order_of(["a"]).values.tolist() == [[1], [3]]
