"""Runs the trials on standard input with one forest, and prints a line of JSON for each tally.

trial.go defines a trial. These only learn and test. Each slot becomes a column of zeros and ones.
"""

import collections
import json
import sys

import numpy as np

job = json.load(sys.stdin)
points = job["points"]
columns, slots = (1 + max((int(j) for p in points for j in p[part]), default=-1) for part in ("columns", "slots"))
x, y = np.zeros((len(points), columns + slots)), np.array([p["class"] for p in points])
for row, p in zip(x, points):
    for first, part in ((0, "columns"), (columns, "slots")):
        for j, value in p[part].items():
            row[first + int(j)] = value


def streamed(name, steps):
    """Yields each test's score, point and answer from an ensemble of River's."""
    from river import ensemble

    model, rows = getattr(ensemble, name)(seed=0), [dict(enumerate(row)) for row in x.tolist()]
    for step in steps:
        for i in step.get("learn", []):
            model.learn_one(rows[i], int(y[i]))
        for i in step.get("test", []):
            yield step["score"], i, model.predict_one(rows[i])


def refitted(new, steps):
    """Does likewise for a batch learner, fitted afresh whenever the points have grown by 15%."""
    learned, fitted, tests = [], 0, collections.defaultdict(list)
    for step in steps:
        learned += step.get("learn", [])
        if len(learned) >= 1.15 * fitted:
            fitted = len(learned)
        tests[fitted] += [(step["score"], i) for i in step.get("test", [])]
    for n, asked in tests.items():
        if not asked:
            continue
        taught, (scores, places) = learned[:n], zip(*asked)
        if len(set(y[taught])) > 1:
            answers = new(n).fit(x[taught], y[taught]).predict(x[list(places)])
        else:
            answers = [y[taught[0]] if taught else None] * len(places)
        yield from zip(scores, places, answers)


def forest(n):
    from sklearn.ensemble import RandomForestClassifier

    return RandomForestClassifier(max_samples=min(n, 8000), random_state=0)


def boosting(_):
    from sklearn.ensemble import HistGradientBoostingClassifier

    return HistGradientBoostingClassifier(random_state=0)


play, setup = {
    "River ARF": (streamed, "AdaptiveRandomForestClassifier"),
    "River SRP": (streamed, "SRPClassifier"),
    "refitted forest": (refitted, forest),
    "refitted boosting": (refitted, boosting),
}[job["peer"]]

right, total = collections.Counter(), collections.Counter()
for trial in job["trials"]:
    for score, i, answer in play(setup, trial["steps"]):
        right[score] += int(answer == y[i])
        total[score] += 1
for score in total:
    print(json.dumps({"peer": job["peer"], "score": score, "right": right[score], "total": total[score]}))
