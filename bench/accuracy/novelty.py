"""Learns the first half of the points on standard input, and prints a score for each of the rest."""

import json
import sys

import numpy as np

x = np.array(json.load(sys.stdin))
half = len(x) // 2
if sys.argv[1] == "river":
    from river.anomaly import HalfSpaceTrees

    low, span = x[:half].min(axis=0), np.ptp(x[:half], axis=0)
    rows = [dict(enumerate(row)) for row in ((x - low) / np.where(span > 0, span, 1)).tolist()]
    model = HalfSpaceTrees(seed=0)
    for row in rows[:half]:
        model.learn_one(row)
    scores = [model.score_one(row) for row in rows[half:]]
else:
    from sklearn.ensemble import IsolationForest

    scores = (-IsolationForest(random_state=0).fit(x[:half]).score_samples(x[half:])).tolist()
json.dump(scores, sys.stdout)
