"""A frame as a small SVG, for notebooks."""

import numpy as np

from glassexplore.particles.discs import GRAY, DiscLayout, Drawable

_MAX_DISC_COUNT = 12_000
_MAX_SIZE = (480, 320)  # pixels


def render_svg(frame: Drawable) -> str:
    """Return an SVG of `frame`, coloured by species; of a large frame, its lower left corner."""
    discs = DiscLayout.from_frame(frame)
    low, high = discs.bounds
    indices = np.argsort((discs.centers - low).max(axis=1))[:_MAX_DISC_COUNT]
    if len(indices) < len(discs.centers):
        high = discs.centers[indices].max(axis=0) + discs.radii.max()
    scale = min(_MAX_SIZE / (high - low))

    def to_pixels(points: np.ndarray) -> np.ndarray:
        return (points - (low[0], high[1])) * (scale, -scale)

    circles = np.column_stack([to_pixels(discs.centers), scale * discs.radii])[indices]
    format_circle, format_point = (
        '<circle cx="{:.1f}" cy="{:.1f}" r="{:.2f}"/>'.format,
        "{:.1f},{:.1f}".format,
    )
    parts = []
    for color_index, color in enumerate(discs.palette):
        group = "".join(
            format_circle(*disc) for disc in circles[discs.color_indices[indices] == color_index]
        )
        parts.append(f'<g fill="{color}" stroke="white" stroke-width="0.3">{group}</g>')
    for path in discs.outlines:
        corners = " ".join(format_point(*point) for point in to_pixels(path))
        parts.append(f'<polyline points="{corners}" fill="none" stroke="{GRAY}"/>')
    size = 'width="{:.0f}" height="{:.0f}"'.format(*(high - low) * scale)
    return f'<svg {size} role="img" aria-label="particles">{"".join(parts)}</svg>'
