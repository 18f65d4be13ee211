import pytest
import torch

from handful.core.backbones.families.resnet_plans import plan_of
from handful.core.backbones.families.resnets import Viewing, build
from handful.core.errors import HandfulError


def convolution(inputs, outputs, size=3):
    return inputs * outputs * size**2 + 2 * outputs


def test_resnet12_has_the_papers_four_blocks():
    expected = sum(
        convolution(a, b) + 2 * convolution(b, b) + convolution(a, b, 1)
        for a, b in [(3, 64), (64, 160), (160, 320), (320, 640)]
    )
    with torch.device("meta"):
        assert sum(each.numel() for each in build("resnet12").parameters()) == expected


def test_resnet18_has_torchvisions_parameters_less_the_classifier():
    with torch.device("meta"):
        count = sum(each.numel() for each in build("resnet18").parameters())
    assert count == 11_689_512 - 513_000


@pytest.mark.parametrize(
    ("name", "scale", "side", "maps"),
    [
        ("resnet20", 1, 32, (64, 8, 8)),
        ("resnet12", 0.25, 84, (160, 5, 5)),
        ("resnet18", 0.125, 224, (64, 7, 7)),
    ],
)
def test_an_embedding_is_the_mean_of_the_last_maps(name, scale, side, maps):
    network, images = build(name, scale).eval(), torch.randn(1, 3, side, side)
    last = network.layers(images)
    assert last.shape[1:] == maps
    assert network.width == maps[0]
    assert torch.equal(network(images), last.mean((2, 3)))


def test_eight_views_are_four_angles_side_by_side_each_averaged_with_its_mirror_image():
    network, images = build("resnet12", 0.1).eval(), torch.randn(3, 3, 16, 16)
    plan = plan_of("resnet12", 0.1, views=8, blocks=2)

    def means(view):
        return torch.cat([network.layers[:3](view).mean((2, 3)), network(view)], 1)

    angles = [
        (means(images.rot90(turns, (2, 3))) + means(images.flip(3).rot90(turns, (2, 3)))) / 2
        for turns in range(4)
    ]
    assert plan.width == 4 * (32 + 64)
    torch.testing.assert_close(Viewing(network, plan)(images), torch.cat(angles, 1))


@pytest.mark.parametrize("arguments", [("resnet50",), ("resnet12", 0), ("resnet12", 1000)])
def test_other_networks_are_refused(arguments):
    with pytest.raises(HandfulError):
        build(*arguments)
