"""The particle animation. The browser draws it from packed clips, so no plot is updated."""

from collections.abc import Callable
from typing import Any

import numpy as np
import param
from panel.custom import JSComponent

from glassexplore.figures.particle_style import ParticleStyle
from glassexplore.particles.discs import DiscLayout
from glassexplore.plots.common.style import get_palette
from glassexplore.ui.components.assets import STYLESHEET, read_assets
from glassexplore.ui.playback.segments import EncodedSegment

_COLOR_COUNT = 32


class Screen(JSComponent):
    """The server side of `web/screen.js`."""

    playing = param.Boolean(True)
    selected = param.Integer(-1, doc="Index of the particle with a bold ring, or -1 for none.")
    highlighted = param.List(item_type=int, doc="Indices of the particles that are not dimmed.")
    time_symbol = param.String("t", doc="The symbol shown before the time.")
    time_unit = param.String(doc="The text shown after the time.")

    _esm = read_assets("typeset.js", "particles.js", "screen.js")
    _stylesheets = [STYLESHEET, read_assets("live.css")]  # noqa: RUF012

    def __init__(self, **params: Any) -> None:
        super().__init__(sizing_mode="stretch_width", margin=0, **params)
        self._handlers: dict[str, Callable[[Any], Any]] = {}

    def on(self, message_type: str, handler: Callable[[Any], Any]) -> None:
        """Call `handler` with the value of each browser message of `message_type`."""
        self._handlers[message_type] = handler

    def clear(self) -> None:
        """Blank the canvas and discard the queued clips."""
        self._send_msg({})

    def send_clip(
        self,
        serial: int,
        segment: EncodedSegment,
        frame_indices: range,
        frame_rate: float,
        style: ParticleStyle,
        replace_queue: bool,
    ) -> None:
        """Queue the `frame_indices` of `segment`, to be played at `frame_rate` frames per second.

        The browser acknowledges the clip by its `serial`. With `replace_queue`, it discards the
        queued clips, and also receives the geometry, which is constant during a run.
        """
        colors = get_palette(style.palette)
        palette = colors[:: len(colors) // _COLOR_COUNT]
        values = style.values.value if style.values else None
        discs = DiscLayout.from_frame(segment.first_frame, values, palette, style.limits)
        positions = segment.quantized_positions[frame_indices].astype("<u2")
        marked = [() if style.marked is None else style.marked]
        if style.marked_by_frame:
            marked = [style.marked_by_frame[index] for index in frame_indices]
        clip = {
            "serial": serial,
            "rate": frame_rate,
            "is_last": segment.next_cursor is None,
            "caption": style.caption,
            "badge": style.badge,
            "times": " ".join(f"{time:.9g}" for time in segment.times[frame_indices]),
            "data": positions.tobytes() + discs.color_indices.astype(np.uint8).tobytes(),
            "palette": " ".join(discs.colors),
            "has_values": style.values is not None,
            "label": style.label,
            "limits": " ".join(f"{limit:.3g}" for limit in style.limits),
            "ring_color": style.ring,
            "marked": ";".join(" ".join(map(str, indices)) for indices in marked),
        }
        if replace_queue:
            clip["scene"] = {
                "box": segment.first_frame.box.lengths,
                "periodic": segment.first_frame.box.periodic,
                "radii": discs.radii.astype("<f4").tobytes(),
                "paths": [" ".join(f"{x:.3f},{y:.3f}" for x, y in path) for path in discs.outlines],
                "species": segment.first_frame.species_names,
            }
        self._send_msg(clip)

    def _handle_msg(self, message: dict[str, Any]) -> None:
        for name, value in message.items():
            if handler := self._handlers.get(name):
                handler(value)
