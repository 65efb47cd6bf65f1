"""Prints the test-then-train accuracy of untuned peers on the stream on standard input.

The peers are told the number of classes, which margin is not. Those that
standardise do so for the columns only, so that sparse features stay sparse.
"""

import json
import sys

stream = json.load(sys.stdin)
points = stream["points"]
classes = 1 + max(p["class"] for p in points)


def vw(loss):
    from vowpalwabbit import Workspace

    arguments = ["--quiet", "--loss_function", loss]
    model = Workspace(arg_list=arguments + (["--oaa", str(classes)] if classes > 2 else []))

    def step(p):
        text = "|c " + " ".join(f"c{j}:{x}" for j, x in p["columns"].items())
        text += " |s " + " ".join(f"s{j}:{x}" for j, x in p["slots"].items())
        answer = model.predict(text)
        model.learn(f"{p['class'] + 1 if classes > 2 else 2 * p['class'] - 1} {text}")
        return answer - 1 if classes > 2 else int(answer > 0)

    return step


def scikit_learn():
    import numpy as np
    import sklearn
    from sklearn.linear_model import SGDClassifier

    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    columns, slots = (1 + max((int(j) for p in points for j in p[part]), default=-1) for part in ("columns", "slots"))
    n, mean, squares = np.zeros((3, columns))
    model = SGDClassifier(random_state=0)

    def step(p):
        at, x = [int(j) for j in p["columns"]], np.array(list(p["columns"].values()))
        n[at] += 1
        before = x - mean[at]
        mean[at] += before / n[at]
        squares[at] += before * (x - mean[at])
        z = np.zeros((1, columns + slots))
        z[0, at] = (x - mean[at]) / np.sqrt(np.where(squares[at] > 0, squares[at] / n[at], 1))
        z[0, [columns + int(j) for j in p["slots"]]] = list(p["slots"].values())
        answer = model.predict(z)[0] if hasattr(model, "coef_") else None
        model.partial_fit(z, [p["class"]], classes=np.arange(classes))
        return answer

    return step


def river(kind):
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

    if kind == "pa":
        model = linear_model.PAClassifier()
        model = multiclass.OneVsRestClassifier(model) if classes > 2 else model
    else:
        model = linear_model.SoftmaxRegression() if classes > 2 else Logistic(SGD(0.01))
    scaler = preprocessing.StandardScaler()

    def step(p):
        scaler.learn_one(p["columns"])
        x = scaler.transform_one(p["columns"]) | {"s" + j: v for j, v in p["slots"].items()}
        answer = model.predict_one(x)
        model.learn_one(x, p["class"] if classes > 2 else bool(p["class"]))
        return answer

    return step


def accuracy(new):
    hits = total = 0
    for order in stream["orders"]:
        step = new()
        hits += sum(int(step(points[i]) == points[i]["class"]) for i in order)
        total += len(order)
    return 100 * hits / total


SETUPS = {
    "vw": {
        "vw-sq": lambda: vw("squared"),
        "vw-hinge": lambda: vw("hinge"),
        "vw-log": lambda: vw("logistic"),
        "sklearn": scikit_learn,
    },
    "river": {"river-log": lambda: river("logistic"), "river-pa": lambda: river("pa")},
}

json.dump({name: accuracy(new) for name, new in SETUPS[sys.argv[1]].items()}, sys.stdout)
