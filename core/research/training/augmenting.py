"""Augmentation of whole batches on the training device."""

import torch
from torch import Tensor
from torch.nn import functional

from handful.core.research.training.recipes import MEAN, SMALL_SIDE, STD

SHIFT = 4  # pixels
LEAST_ZOOM = 0.5  # of the side


def normalised(pixels: Tensor) -> Tensor:
    """uint8 [N, H, W, 3] to float [N, 3, H, W], still channels-last in memory."""
    return (pixels.permute(0, 3, 1, 2) / 255 - MEAN) / STD


def augmented(pixels: Tensor) -> Tensor:
    """`normalised`, mirrored half the time, and shifted if small or cropped at random if large."""
    count, side, device = len(pixels), pixels.shape[1], pixels.device
    if side <= SMALL_SIDE:
        zoom = torch.ones(count, 1, device=device)
        offset = torch.randint(-SHIFT, SHIFT + 1, (2, count, 1), device=device) * (2 / side)
    else:
        zoom = LEAST_ZOOM + (1 - LEAST_ZOOM) * torch.rand(count, 1, device=device)
        offset = (2 * torch.rand(2, count, 1, device=device) - 1) * (1 - zoom)
    mirror = 2 * torch.randint(2, (count, 1), device=device) - 1
    centres = (2 * torch.arange(side, device=device) + 1) / side - 1
    across, down = centres * zoom * mirror + offset[0], centres * zoom + offset[1]
    grid = torch.stack(torch.broadcast_tensors(across[:, None, :], down[:, :, None]), dim=-1)
    images = functional.grid_sample(normalised(pixels), grid, align_corners=False)
    return images.contiguous(memory_format=torch.channels_last)


def rotations(images: Tensor) -> tuple[Tensor, Tensor]:
    """All N images at 0 degrees, then at 90, 180 and 270; and the quarter turns of each [4N]."""
    turned = torch.cat([images.rot90(turns, (2, 3)) for turns in range(4)])
    turns = torch.arange(4 * len(images), device=images.device) // len(images)
    return turned.contiguous(memory_format=torch.channels_last), turns


def some_rotated(images: Tensor, share: float) -> tuple[Tensor, Tensor]:
    """The images with the first `share` of them rotated; and the quarter turns of each [N]."""
    each = int(len(images) * share / 3)
    groups = images.split([each, each, each, len(images) - 3 * each])
    angles = (1, 2, 3, 0)
    turned = torch.cat([it.rot90(turns, (2, 3)) for it, turns in zip(groups, angles, strict=True)])
    places = torch.arange(len(images), device=images.device)
    turns = (places // max(each, 1) + 1) * (places < 3 * each)
    return turned.contiguous(memory_format=torch.channels_last), turns
