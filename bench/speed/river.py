"""Times River's Adaptive Random Forest on one CSV file, scores it on another, and prints the result as JSON."""

import json
import sys
import time

import pandas as pd
from river import ensemble


def read(path):
    table = pd.read_csv(path)
    labels = table.pop("label").tolist()
    return list(zip(table.to_dict("records"), labels))


train, test = map(read, sys.argv[1:])
model, start = ensemble.AdaptiveRandomForestClassifier(seed=0), time.perf_counter()
for x, y in train:
    model.learn_one(x, y)
seconds = time.perf_counter() - start
right = sum(model.predict_one(x) == y for x, y in test)
json.dump({"seconds": seconds, "points": len(train), "accuracy": right / len(test)}, sys.stdout)
