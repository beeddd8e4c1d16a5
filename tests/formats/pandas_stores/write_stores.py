"""Writes the stores beside it. Needs PyTables, which the project does not depend on."""

from pathlib import Path

import numpy as np
import pandas as pd

DIRECTORY = Path(__file__).parent
FRAME, TRACK = np.divmod(np.arange(6), 2)
TABLE = pd.DataFrame(
    {"frame": FRAME, "y": 2.0 * TRACK, "x": FRAME / 4, "particle": TRACK, "is_large": TRACK == 1}
)
INDICES = {"plain": TABLE, "index": TABLE.set_index("frame")}
INDICES["multi"] = TABLE.set_index(["frame", "particle"])
TIMED = TABLE.assign(time=pd.Timestamp("2024-01-31") + pd.to_timedelta(FRAME / 2, "s"))
LABELED = TABLE.assign(species=["A", "Bé"] * 3, note=pd.Categorical(["u", None, "v"] * 2))

for layout in ("fixed", "table"):
    with pd.HDFStore(DIRECTORY / f"{layout}.h5", "w") as store:
        for key, table in (INDICES | {"timed": TIMED}).items():
            store.put(key, table, format=layout, index=False)
        labeled = LABELED if layout == "table" else LABELED.drop(columns="note")
        store.put("labeled", labeled, format=layout, index=False)
with pd.HDFStore(DIRECTORY / "trackpy.h5", "w") as store:
    for frame, rows in TABLE.groupby("frame"):
        store.put(f"Frame_{5 * frame}", rows.assign(frame=5 * frame))
TABLE.to_hdf(DIRECTORY / "blosc.h5", key="tracks", mode="w", complib="blosc", complevel=5)
