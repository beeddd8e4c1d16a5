"""The computations behind the cards of the pages Glass and Age paper.

Units: those of `gx.Glass`.

Limits: they are for the two-dimensional Kob-Andersen mixture.

>>> gx.glass.tabulate_protocol(10, t_quench=0.3, protocol="T=0.5 at 2").temperature[2.0].tolist()
[0.3, 0.5]
"""

from glassexplore.analysis.age_estimation import (
    tabulate_fictive_temperatures as tabulate_fictive_temperatures,
)
from glassexplore.analysis.inherent_energy import tabulate_energies as tabulate_energies
from glassexplore.learn.mobility.replica_scores import (
    score_by_replica_count as score_by_replica_count,
)
from glassexplore.studies.age.live_training import train_classifier_live as train_classifier_live
from glassexplore.studies.age.protocol import tabulate_protocol as tabulate_protocol
from glassexplore.studies.age.samples import simulate_quiz_glass as simulate_quiz_glass
from glassexplore.studies.age.tracking import estimate_active_ages as estimate_active_ages
from glassexplore.studies.age.tracking import (
    estimate_fictive_temperatures as estimate_fictive_temperatures,
)
from glassexplore.studies.age.tracking import simulate_two_time as simulate_two_time
from glassexplore.studies.age.tracking import track_age as track_age
from glassexplore.studies.age.two_time import tabulate_relaxation_times as tabulate_relaxation_times
from glassexplore.studies.age_structure import (
    compute_pair_correlation_change as compute_pair_correlation_change,
)
from glassexplore.studies.age_structure import load_snapshots as load_snapshots
from glassexplore.studies.age_structure import rank_by_change as rank_by_change
