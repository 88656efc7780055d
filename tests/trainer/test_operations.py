import pytest

from pulse2rtl.trainer.operations import paper_network, paper_svm


@pytest.mark.parametrize(
    ("samples", "components", "linear", "cubic", "network"),
    [
        (100, 4, (304, 404), (307, 420), (1600 + 128 + 30, 824 + 88 + 16)),
        (200, 6, (1006, 1206), (1011, 1230), (3200 + 128 + 30, 1624 + 88 + 16)),
        (300, 4, (904, 1204), (907, 1220), (4800 + 128 + 30, 2424 + 88 + 16)),
    ],
)
def test_tables_8_and_9_of_the_paper(samples, components, linear, cubic, network):
    assert paper_svm(samples, components, "linear") == linear
    assert paper_svm(samples, components, "cubic") == cubic
    assert paper_network(samples) == network
