"""Teaches text classifiers the texts on standard input, and prints a line of JSON with each one's tally."""

import json
import re
import sys
import tempfile

job = json.load(sys.stdin)
# Neither peer divides Chinese, and fastText divides only at spaces.
texts = [" ".join(re.findall(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+|\S", text.lower())) for text in job["texts"]]
learn, test = ([texts[i] for i in job[part]] for part in ("learn", "test"))
taught, truth = ([job["labels"][i] for i in job[part]] for part in ("learn", "test"))


def fast_text(**settings):
    import fasttext

    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.writelines(f"__label__{label} {text}\n" for label, text in zip(taught, learn))
        file.flush()
        model = fasttext.train_supervised(file.name, thread=1, verbose=0, **settings)
    return [labels[0].removeprefix("__label__") for labels in model.predict(test)[0]]


def tf_idf():
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.svm import LinearSVC

    words = TfidfVectorizer(token_pattern=r"\S+", ngram_range=(1, 2), sublinear_tf=True)
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    return make_pipeline(make_union(words, letters), LinearSVC(random_state=0)).fit(learn, taught).predict(test)


SETUPS = {
    "fasttext": {
        "fastText": fast_text,
        "fastText, pairs, 25 passes": lambda: fast_text(wordNgrams=2, epoch=25, lr=1.0),
    },
    "vw": {"TF-IDF, LinearSVC": tf_idf},
}

for name, answer in SETUPS[sys.argv[1]].items():
    right = sum(bool(a == b) for a, b in zip(answer(), truth))
    print(json.dumps({"peer": name, "score": job["score"], "right": right, "total": len(truth)}))
