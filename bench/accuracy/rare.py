"""Prints, for each split on standard input, the scores that histogram boosting gives its test points."""

import json
import sys

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

job = json.load(sys.stdin)
x, y = np.array(job["columns"]), np.array(job["rare"])
scores = []
for split in job["splits"]:
    model = HistGradientBoostingClassifier(random_state=0).fit(x[split["learn"]], y[split["learn"]])
    scores.append(model.decision_function(x[split["test"]]).tolist())
json.dump(scores, sys.stdout)
