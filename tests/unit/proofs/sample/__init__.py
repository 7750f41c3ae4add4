import operator
from functools import partial

import numpy as np

from kernelproof.references.families.sample.resize.geometry import CROP
from proofs import ORDERS, Differs, Kernel, Proof

from .grid_sample import grid_sample
from .regions import affine_grid, roi_align, suppression
from .resize import resize

FOUR_DECIMALS = ("test_gridsample_bicubic", "test_roialign_aligned_false", "test_roialign_aligned_true")
KERNELS = {
    "AffineGrid": affine_grid,
    "GridSample": grid_sample,
    "NonMaxSuppression": suppression,
    "Resize": resize,
    "RoiAlign": roi_align,
}


def kernel(op, name, **settings):
    return Kernel(op, name, partial(KERNELS[op], **settings))


def scales_a_crop(case):
    return case.attributes.get("coordinate_transformation_mode") == CROP and case.input(3) is None


PROOF = Proof(
    sound=[
        kernel("GridSample", "plain"),
        kernel("NonMaxSuppression", "plain"),
        *(
            kernel(op, name, add=add)
            for op in ("AffineGrid", "Resize", "RoiAlign")
            for name, add in ORDERS.items()
        ),
    ],
    planted=[
        kernel("AffineGrid", "the depth ignores align_corners", depth_aligned=False),
        kernel("GridSample", "the cubic coefficient is -0.5", a=-0.5),
        kernel("NonMaxSuppression", "an overlap at the threshold suppresses", too_much=operator.ge),
        kernel("NonMaxSuppression", "a score at the threshold is dropped", is_kept=operator.gt),
        kernel("NonMaxSuppression", "flipped corners stay flipped", orders_corners=False),
        kernel("NonMaxSuppression", "only boxes of one block of 64 meet", block=64),
        kernel("Resize", "one pixel is not sampled at 0", renamed={"pytorch_half_pixel": "half_pixel"}),
        kernel("Resize", "no symmetric offset", renamed={"half_pixel_symmetric": "half_pixel"}),
        kernel("Resize", "ties go to the even pixel", roundings={"round_prefer_floor": np.rint}),
        kernel("Resize", "coordinates in float16", coordinate=np.float16),
        kernel("Resize", "the last pixel is extrapolated", outside=np.greater_equal),
        *(
            kernel("Resize", f"{name} is ignored", ignored=[name])
            for name in ("exclude_outside", "antialias")
        ),
        kernel("RoiAlign", "the number of samples is rounded", counting=np.rint),
        kernel("RoiAlign", "the maximum starts at 0", lowest=0),
        kernel("RoiAlign", "the shift comes before the scale", shifts_first=True),
        kernel("RoiAlign", "every region reads the first image", batch=lambda index: 0),
    ],
    official={
        **dict.fromkeys(FOUR_DECIMALS, "Its output is written with four decimals."),
        "test_roialign_mode_max": "It pools weighted pixels, where the text pools bilinear samples.",
    },
    inference=[Differs("Resize", "It leaves the roi out of the output's length.", scales_a_crop)],
)
