import pytest
import torch

from handful.core.common.gpu.turns import is_reserved
from handful.core.research.training import hardware
from handful.core.research.training.hardware import Hardware, joined
from tests.support.gpu import unsupported

STAND_IN = torch.device("cpu", 1)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [(lambda x: x, ""), (unsupported, "no kernel image"), (lambda x: x * torch.nan, "sums differ")],
)
def test_training_takes_a_card_only_if_it_works(card, monkeypatch, caplog, spoil, cause):
    gradient = hardware._small_gradient
    monkeypatch.setattr(hardware, "find_gpu", lambda: STAND_IN)
    monkeypatch.setattr(
        hardware, "_small_gradient", lambda on: spoil(gradient(on)) if on.index else gradient(on)
    )
    with joined() as machine:
        assert machine.device == (torch.device("cpu") if cause else STAND_IN) and is_reserved()
    assert cause in caplog.text and not is_reserved()


def test_a_compiler_that_lacks_something_is_done_without(monkeypatch, caplog):
    def without_headers(_):
        raise RuntimeError("fatal error: Python.h: No such file or directory")

    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: True)
    monkeypatch.setattr(torch, "ones", lambda *_, **__: 1)
    monkeypatch.setattr(torch, "compile", lambda function: function)
    assert Hardware(torch.device("cuda")).can_compile
    monkeypatch.setattr(torch, "compile", lambda function: without_headers)
    assert not Hardware(torch.device("cuda")).can_compile and "python3-dev" in caplog.text
