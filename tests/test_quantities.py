import math
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from manikin.core import ManikinError
from manikin.core.editing.quantities import check_range, parse_quantity

HEIGHTS = {
    180: ["180", " 180 cm ", "180CM", "180,0", "1.80", "1,8", "1.8m", "1m80", "1 m 80 cm", "1800 mm", "180\u00a0cm"],
    168: ["1,68 m", "1.68 metres", "\uff11\uff16\uff18"],
    175.26: ["5'9\"", "5'9", "5' 9''", "5\u20199\u201d", "5\u20329\u2033", "5 ft 9 in", "5ft. 9in.", "5'-9\"", "69 in"],
    180.34: ["5'11", "5 feet 11 inches", '71"'],
    182.88: ["6'", "6 ft", "6'0"],
    176.53: ["5'9.5", "5'9½\"", "5 ft 9 1/2 in", "69½ in"],
}


@pytest.mark.parametrize(("text", "centimetres"), [(text, cm) for cm, texts in HEIGHTS.items() for text in texts])
def test_a_height_is_read_however_it_is_written(text, centimetres):
    assert parse_quantity("height", text, "cm") == pytest.approx(centimetres)


@pytest.mark.parametrize(
    ("text", "unit", "value"),
    [
        *[
            ("34", "in", 86.36),
            ("34 in", "cm", 86.36),
            ("86 cm", "in", 86),
            ("1.5", "cm", 1.5),
            ("34 1/2", "in", 87.63),
        ],
        *[("-45°", "°", -45), ("\u221245 deg", "°", -45), (",5", "", 0.5), ("50 %", "", 0.5), ("-1", "", -1)],
    ],
)
def test_a_bare_number_is_in_the_sliders_unit(text, unit, value):
    assert parse_quantity("slider", text, unit) == pytest.approx(value)


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        *[
            (text, "cm")
            for text in ("", "tall", "nan", "1e2", "180 cm2", "80 kg", "5'13", "5.5'9", "1m8", "1 80", "45°")
        ],
        *[("1.800,5", "cm"), ("5'9 cm", "cm"), ("1/0", "cm"), ("9" * 400, "cm"), ("1 in", ""), ("45 cm", "°")],
    ],
)
def test_anything_else_is_refused_with_an_example(text, unit):
    with pytest.raises(ManikinError, match=r"height needs .* such as"):
        parse_quantity("height", text, unit)


def test_a_limit_is_given_in_the_users_unit():
    check_range("Waist", 106.7, 57.44, 106.66, "cm")
    with pytest.raises(ManikinError, match=r"Waist must be from 22\.6 to 42 in, not 44\."):
        check_range("Waist", 44 * 2.54, 57.44, 106.66, "in")


@given(st.text("0159 .,-/'\"mcinft½°%", max_size=9) | st.text(), st.sampled_from(["cm", "in", "°", ""]))
def test_any_text_is_a_finite_number_or_refused(text, unit):
    with suppress(ManikinError):
        assert math.isfinite(parse_quantity("height", text, unit))
