"""For MLflow's and Ray's own processes, whose imports spend a quarter of their time collecting."""

import gc

gc.set_threshold(100_000)
