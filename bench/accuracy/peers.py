"""Runs the trials on standard input with untuned peers, and prints a line of JSON for each tally.

trial.go defines a trial. The peers are told the number of classes, which margin
is not. Those that standardise do so for the columns only, so that sparse
features stay sparse. Each peer learns a list of points one after another, and
answers a list without learning from it.
"""

import collections
import json
import os
import sys

job = json.load(sys.stdin)
points = job["points"]


class VowpalWabbit:
    def __init__(self, classes, loss):
        from vowpalwabbit import Workspace

        self.many = classes > 2
        arguments = ["--quiet", "--loss_function", loss]
        self.model = Workspace(arg_list=arguments + (["--oaa", str(classes)] if self.many else []))

    @staticmethod
    def text(p):
        if "text" not in p:
            p["text"] = "|c " + " ".join(f"c{j}:{x}" for j, x in p["columns"].items())
            p["text"] += " |s " + " ".join(f"s{j}:{x}" for j, x in p["slots"].items())
        return p["text"]

    def learn(self, batch):
        for p in batch:
            self.model.learn(f"{p['class'] + 1 if self.many else 2 * p['class'] - 1} {self.text(p)}")

    def answer(self, batch):
        answers = (self.model.predict(self.text(p)) for p in batch)
        return [a - 1 if self.many else int(a > 0) for a in answers]


class ScikitLearn:
    def __init__(self, classes):
        import numpy as np
        import sklearn
        from sklearn.linear_model import SGDClassifier

        sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
        self.classes = np.arange(classes)
        self.columns, self.slots = (
            1 + max((int(j) for p in points for j in p[part]), default=-1) for part in ("columns", "slots")
        )
        self.n, self.mean, self.squares = np.zeros((3, self.columns))
        # Without shuffling, partial_fit on many rows is partial_fit on each in turn.
        self.model = SGDClassifier(shuffle=False, random_state=0)

    def matrix(self, batch, learn):
        import numpy as np
        from scipy import sparse

        n, mean, squares = self.n, self.mean, self.squares
        z = np.zeros((len(batch), self.columns))
        for i, p in enumerate(batch if self.columns else []):
            at, x = np.array([int(j) for j in p["columns"]], dtype=int), np.array(list(p["columns"].values()))
            if learn:
                n[at] += 1
                before = x - mean[at]
                mean[at] += before / n[at]
                squares[at] += before * (x - mean[at])
            z[i, at] = (x - mean[at]) / np.sqrt(np.where(squares[at] > 0, squares[at] / np.maximum(n[at], 1), 1))
        if not self.slots:
            return z
        index, values, ends = [], [], [0]
        for p, columns in zip(batch, z):
            index += [*range(self.columns), *(self.columns + int(j) for j in p["slots"])]
            values += [*columns, *p["slots"].values()]
            ends.append(len(index))
        return sparse.csr_matrix((values, index, ends), shape=(len(batch), self.columns + self.slots), dtype=float)

    def learn(self, batch):
        first = not hasattr(self.model, "coef_")
        self.model.partial_fit(self.matrix(batch, True), [p["class"] for p in batch], self.classes if first else None)

    def answer(self, batch):
        if not hasattr(self.model, "coef_"):
            return [None] * len(batch)
        return self.model.predict(self.matrix(batch, False))


class River:
    def __init__(self, classes, kind):
        from river import linear_model, multiclass, optim, preprocessing, utils

        # The conda-forge build fails on float * VectorDict. These are River's own
        # steps for its default settings, with the operands swapped.
        class SGD(optim.SGD):
            def _step_with_vector(self, w, g):
                w -= g * self.learning_rate
                return w

        class Logistic(linear_model.LogisticRegression):
            def _eval_gradient_one(self, x, y, w):
                gradient = float(w * self.loss.gradient(y_true=y, y_pred=self._raw_dot_one(x)))
                return utils.VectorDict(x) * gradient, gradient

        self.many = classes > 2
        if kind == "pa":
            model = linear_model.PAClassifier()
            self.model = multiclass.OneVsRestClassifier(model) if self.many else model
        else:
            self.model = linear_model.SoftmaxRegression() if self.many else Logistic(SGD(0.01))
        self.scaler = preprocessing.StandardScaler()

    def features(self, p):
        return self.scaler.transform_one(p["columns"]) | {"s" + j: v for j, v in p["slots"].items()}

    def learn(self, batch):
        for p in batch:
            self.scaler.learn_one(p["columns"])
            self.model.learn_one(self.features(p), p["class"] if self.many else bool(p["class"]))

    def answer(self, batch):
        return [self.model.predict_one(self.features(p)) for p in batch]


def play(name, peer, steps):
    def are_right(places):
        answers = peer.answer([points[i] for i in places])
        return [bool(a == points[i]["class"]) for a, i in zip(answers, places)]

    right, total, mistakes = collections.Counter(), collections.Counter(), []
    for step in steps:
        if "review" in step:
            mistakes += [i for i, ok in zip(step["review"], are_right(step["review"])) if not ok]
            del mistakes[step["keep"] :]
        n = step.get("correct", 0)
        lesson, mistakes = mistakes[:n] + step.get("learn", []), mistakes[n:]
        if lesson:
            peer.learn([points[i] for i in lesson])
        if "test" in step:
            right[step["score"]] += sum(are_right(step["test"]))
            total[step["score"]] += len(step["test"])
    for score in total:
        print(json.dumps({"peer": name, "score": score, "right": right[score], "total": total[score]}), flush=True)


def run(name, new, trial):
    branches = trial.get("branches", [])
    steps = [step for steps in [trial["steps"], *branches] for step in steps]
    peer = new(1 + max(points[i]["class"] for step in steps for i in step.get("learn", []) + step.get("test", [])))
    play(name, peer, trial["steps"])
    for branch in branches:
        # A fork is the one exact copy that every peer allows.
        if os.fork() == 0:
            play(name, peer, branch)
            os._exit(0)
        if os.wait()[1] != 0:
            sys.exit(f"{name} failed")


SETUPS = {
    "vw": {
        "VW squared": lambda classes: VowpalWabbit(classes, "squared"),
        "VW hinge": lambda classes: VowpalWabbit(classes, "hinge"),
        "VW logistic": lambda classes: VowpalWabbit(classes, "logistic"),
        "scikit-learn": ScikitLearn,
    },
    "river": {
        "River logistic": lambda classes: River(classes, "logistic"),
        "River PA": lambda classes: River(classes, "pa"),
    },
}

for name, new in SETUPS[sys.argv[1]].items():
    for trial in job["trials"]:
        run(name, new, trial)
