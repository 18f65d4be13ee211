import pytest

from handful.core.common.settings import with_settings
from handful.core.errors import HandfulError
from handful.core.research.training.recipes import Recipe


def test_values_take_the_type_of_their_setting():
    changed = with_settings(Recipe(), ["epochs=3", "mixup-rate = 0.1", "rotation=True"])
    assert changed == Recipe(epochs=3, mixup_rate=0.1, rotation=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("epoch=3", "no setting called 'epoch'"),
        ("epochs=1.5", "not a value for epochs"),
        ("epochs", "not a value for epochs"),
        ("rate=nan", "not a value for rate"),
        ("rotation=maybe", "not a value for rotation"),
        ("epochs=0", "from 1 to"),
        ("architecture=vit", "from resnet12"),
    ],
)
def test_a_wrong_setting_is_named(text, message):
    with pytest.raises(HandfulError, match=message):
        with_settings(Recipe(), [text])
