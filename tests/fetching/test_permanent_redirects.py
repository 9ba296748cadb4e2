import pytest

from feedweir.fetching.responses import permanent_target
from feedweir.model.web import Redirect, Response

A, B, C = (f"https://{name}.example/feed" for name in "abc")


@pytest.mark.parametrize(
    ("hops", "target"),
    [
        ([], None),
        ([(301, B)], B),
        ([(301, B), (308, C)], C),
        ([(301, B), (302, C)], B),
        ([(307, B), (301, C)], None),
        ([(301, B), (302, A)], None),
        ([(301, B), (301, A)], None),
    ],
)
def test_an_address_has_moved_as_far_as_permanent_redirects_lead_unless_the_way_leads_back(hops, target):
    response = Response(hops[-1][1] if hops else A, 200, {}, {}, b"", tuple(Redirect(*hop) for hop in hops))
    assert permanent_target(A, response) == target
