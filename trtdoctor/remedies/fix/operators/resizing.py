"""Resize, one axis at a time: each new pixel is a weighted sum of the few old ones that a Gather picks."""

from collections.abc import Iterator

from msgspec import Struct

from trtdoctor.remedies.fix.operators.filters import REACH, weight_at
from trtdoctor.remedies.fix.operators.terms import FLOAT, INT64, Term, Writer


class _Axis(Struct, frozen=True):
    position: int
    old: Term
    new: Term
    scale: Term
    region: tuple[Term, Term] | None
    """Where a crop starts and ends, from 0 to 1."""


def resize(
    write: Writer, image: Term, roi: Term | None = None, scales: Term | None = None, sizes: Term | None = None
) -> Term:
    mode, rank, outside = write.attribute("mode", "nearest"), len(image.shape), []
    for axis in _resized_axes(write, image, roi, scales, sizes):
        later = range(1, rank - axis.position)
        source = _source(write, axis)
        if mode == "nearest":
            image = _picked(image, _nearest(write, source), axis)
        else:
            pixels, weights = _taps(write, axis, source, mode)
            picked = _picked(image, pixels, axis)
            weights = weights.cast(image.dtype).unsqueeze(*(each + 1 for each in later))
            image = (picked * weights).reduce("Sum", axis.position + 1)
        if axis.region:
            outside.append(((source < 0) | (source > axis.old.cast(FLOAT) - 1)).unsqueeze(*later))
    for places in outside:
        image = write.term(write.attribute("extrapolation_value", 0.0), image.dtype).where(places, image)
    return image


def _picked(image: Term, pixels: Term, axis: _Axis) -> Term:
    """Clipped as integers, since TensorRT-RTX 1.7 can fail on a float bound that the GPU computes."""
    return image.gather(pixels.cast(INT64).clip(0, axis.old - 1), axis.position)


def _resized_axes(
    write: Writer, image: Term, roi: Term | None, scales: Term | None, sizes: Term | None
) -> Iterator[_Axis]:
    rank = len(image.shape)
    positions = [axis % rank for axis in write.attribute("axes", range(rank))]
    olds = [image.sizes[position] for position in positions]
    if sizes and sizes.elements:
        news = sizes.elements
        factors = [new.cast(FLOAT) / old.cast(FLOAT) for new, old in zip(news, olds, strict=True)]
        if (policy := write.attribute("keep_aspect_ratio_policy", "stretch")) != "stretch":
            factors = [write.stack(factors).reduce("Min" if policy == "not_larger" else "Max")] * len(olds)
            news = [(old.cast(FLOAT) * factors[0] + 0.5).apply("Floor").cast(INT64) for old in olds]
    else:
        assert scales is not None
        factors = scales.elements
        news = [
            (old.cast(FLOAT) * factor).apply("Floor").cast(INT64) for old, factor in zip(olds, factors, strict=True)
        ]
    crops = write.attribute("coordinate_transformation_mode") == "tf_crop_and_resize"
    bounds = [each.cast(FLOAT) for each in roi.elements] if roi and crops else []
    for at, (position, old, new, factor) in enumerate(zip(positions, olds, news, factors, strict=True)):
        region = (bounds[at], bounds[at + len(olds)]) if bounds else None
        is_whole = region is None or (region[0].number, region[1].number) == (0, 1)
        if not (is_whole and (factor.number == 1 or (sizes and new.is_surely(old)))):
            yield _Axis(position, old, new, factor, region)


def _source(write: Writer, axis: _Axis) -> Term:
    """Where each new pixel lies among the old ones."""
    pixel, old, new, scale = write.arange(axis.new).cast(FLOAT), axis.old.cast(FLOAT), axis.new.cast(FLOAT), axis.scale
    if axis.region:
        start, end = axis.region
        spread = start * (old - 1) + pixel * (end - start) * (old - 1) / (new - 1).at_least(1)
        return spread.where(new > 1, (start + end) * 0.5 * (old - 1))
    match write.attribute("coordinate_transformation_mode", "half_pixel"):
        case "asymmetric":
            return pixel / scale
        case "tf_half_pixel_for_nn":
            return (pixel + 0.5) / scale
        case "align_corners":
            return pixel * (old - 1) / (new - 1).at_least(1)
        case "pytorch_half_pixel":
            return ((pixel + 0.5) / scale - 0.5).where(new > 1, 0)
        case "half_pixel_symmetric":
            return old / 2 * (1 - new / (scale * old)) + (pixel + 0.5) / scale - 0.5
        case _:
            return (pixel + 0.5) / scale - 0.5


def _nearest(write: Writer, source: Term) -> Term:
    shift, rounding = {
        "round_prefer_floor": (-0.5, "Ceil"),
        "round_prefer_ceil": (0.5, "Floor"),
        "floor": (0, "Floor"),
        "ceil": (0, "Ceil"),
    }[write.attribute("nearest_mode", "round_prefer_floor")]
    return (source + shift).apply(rounding)


def _taps(write: Writer, axis: _Axis, source: Term, mode: str) -> tuple[Term, Term]:
    """The old pixels of each new one, some outside the image, and their weights. Antialiasing widens the filter."""
    shrink = axis.scale.at_most(1) if write.attribute("antialias", 0) else write.term(1.0)
    reach = (REACH[mode] / shrink).apply("Ceil")
    source = source.unsqueeze(1)
    pixels = source.apply("Floor") + (write.arange((reach * 2).cast(INT64)).cast(FLOAT) + 1 - reach)
    weights = weight_at((pixels - source) * shrink, mode, write.attribute("cubic_coeff_a", -0.75))
    if write.attribute("exclude_outside", 0):
        weights = weights.where((pixels > -1) & (pixels < axis.old.cast(FLOAT)), 0)
    total = weights.reduce("Sum", 1, keep=True)
    return pixels, weights / total.where(abs(total) > 0, 1)
