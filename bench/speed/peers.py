"""Times the Python peers: one JSON job a line in, one JSON result a line out."""

import functools
import json
import sys
import time
import warnings

import numpy as np
import pandas as pd
import sklearn
import vowpalwabbit
from sklearn.datasets import load_svmlight_file
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import SGDClassifier

warnings.simplefilter("ignore")
sklearn.set_config(assume_finite=True, skip_parameter_validation=True)


def read(path):
    if path.endswith(".libsvm"):
        x, y = load_svmlight_file(path, zero_based=True)
        if x.nnz < x.shape[0] * x.shape[1] / 2:  # sparse files differ in their highest index
            x.resize(x.shape[0], 1 << 20)
        x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
        return x, y
    table = pd.read_csv(path)
    y = table.pop("label").to_numpy()
    if "text" in table:
        words = HashingVectorizer(tokenizer=str.split, token_pattern=None, ngram_range=(1, 2), n_features=1 << 18, norm=None)
        return words.transform(table["text"]), y
    return np.ascontiguousarray(table.to_numpy()), y


in_memory = functools.cache(read)


def sgd(job):
    """Hinge loss at a constant rate, in order, which is scikit-learn's quickest loop."""
    return SGDClassifier(
        learning_rate="constant", eta0=job["rate"], alpha=job["alpha"], max_iter=job["passes"], tol=None, shuffle=False
    )


def scored(job, model, start, points):
    seconds = time.perf_counter() - start
    return {"seconds": seconds, "points": points, "accuracy": model.score(*in_memory(job["test"]))}


def sklearn_file(job):
    start = time.perf_counter()
    x, y = read(job["train"])
    return scored(job, sgd(job).fit(x, y), start, len(y))


def sklearn_boosting(job):
    start = time.perf_counter()
    x, y = read(job["train"])
    return scored(job, HistGradientBoostingClassifier(random_state=0).fit(x, y), start, len(y))


def sklearn_bulk(job):
    x, y = in_memory(job["train"])
    start = time.perf_counter()
    model = sgd(job).fit(x, y)
    return scored(job, model, start, model.n_iter_ * len(y))


def sklearn_batches(job):
    x, y = in_memory(job["train"])
    batches = [(x[i : i + 1000], y[i : i + 1000]) for i in range(0, len(y), 1000)]
    model, classes = sgd(job), np.unique(y)
    start = time.perf_counter()
    for batch in batches:
        model.partial_fit(*batch, classes=classes)
        classes = None
    return scored(job, model, start, len(y))


def vw_file(job):
    start = time.perf_counter()
    model = vowpalwabbit.Workspace(arg_list=job["args"] + ["-d", job["train"]])
    seconds, points = time.perf_counter() - start, round(model.get_weighted_examples())
    with open(job["test"]) as test:
        right = [model.predict("|" + x) == int(y) for y, x in (line.split("|") for line in test)]
    model.finish()
    return {"seconds": seconds, "points": points, "accuracy": sum(right) / len(right)}


def versions(_):
    return {"versions": f"VW {vowpalwabbit.__version__}; scikit-learn {sklearn.__version__}; pandas {pd.__version__}"}


WORK = {work.__name__: work for work in (sklearn_file, sklearn_boosting, sklearn_bulk, sklearn_batches, vw_file, versions)}

for line in sys.stdin:
    job = json.loads(line)
    try:
        result = WORK[job["work"]](job)
    except Exception as error:  # the row fails, and the others still run
        result = {"error": repr(error)}
    print(json.dumps(result), flush=True)
