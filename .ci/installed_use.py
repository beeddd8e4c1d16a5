"""Run by an installed glassexplore, away from the checkout: predictions, and the app's server."""

import re
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

import numpy as np

import glassexplore as gx

assert Path(gx.__file__).is_relative_to(sys.prefix), gx.__file__

foam = gx.Foam.steady("published")
predicted = gx.plasticity_model("mechanics", lag=300, preset="published").predict(foam.frame)
truth = np.log10(gx.d2min(foam.frame, foam.advance(300), cutoff=1.4))
assert np.ma.corrcoef(predicted, np.ma.masked_invalid(truth))[0, 1] > 0.8
assert abs(gx.age_model(n=1000).predict(gx.Glass(n=1000).advance(100), t_quench=0.25) - 2) < 1
assert gx.page("foam").wait().cards

command = [Path(sys.executable).with_name("glassexplore"), "--port", "0", "--no-browser"]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
    try:
        found = (re.search(r"http://\S+", line) for line in server.stdout)
        with urlopen(next(filter(None, found))[0], timeout=120) as page:
            assert b"glassexplore" in page.read()
    finally:
        server.terminate()
print(f"The installation in {sys.prefix} works.")
