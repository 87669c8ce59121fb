"""CatBoost and LightGBM at their defaults, given a raw table as their users would prepare it.

    python benchmarks/boosters.py train|predict MODEL FILE TARGET

As a program it trains LightGBM on a CSV file, and prints the log loss on the first 5,000 rows. Or
it prints that model's predictions as CSV.
"""

import sys

import pandas as pd

PROSE_CHARACTERS = 100
HELD_ROWS = 5000


class Booster:
    """Dates become their parts, and `text` columns go through skrub's StringEncoder.

    CatBoost reads the text itself where some of it is prose.
    """

    def __init__(self, library, classify, text=()):
        self.library, self.classify, self.text = library, classify, list(text)

    def fit(self, X, y):
        import skrub

        is_prose = any(X[column].str.len().mean() > PROSE_CHARACTERS for column in self.text)
        self.prose = self.text if is_prose and self.library == "catboost" else []
        encoded = [column for column in self.text if column not in self.prose]
        self.vectorizer = skrub.TableVectorizer(
            cardinality_threshold=sys.maxsize,
            low_cardinality=skrub.ToCategorical(),
            datetime=skrub.DatetimeEncoder(add_weekday=True, add_day_of_year=True),
            specific_transformers=[(skrub.StringEncoder(random_state=0), encoded)],
        )
        table = self._finish(X, self.vectorizer.fit_transform(X))
        if self.library == "lightgbm":
            import lightgbm

            kind = lightgbm.LGBMClassifier if self.classify else lightgbm.LGBMRegressor
            self.model = kind(verbose=-1, n_jobs=-1).fit(table, y)
            return self
        import catboost

        kind = catboost.CatBoostClassifier if self.classify else catboost.CatBoostRegressor
        categories = table.select_dtypes(object).columns.difference(self.prose)
        self.model = kind(verbose=False, allow_writing_files=False)
        self.model.fit(table, y, list(categories), text_features=self.prose or None)
        return self

    @property
    def classes_(self):
        return self.model.classes_

    def predict(self, X):
        return self.model.predict(self.prepare(X))

    def predict_proba(self, X):
        return self.model.predict_proba(self.prepare(X))

    def prepare(self, X):
        return self._finish(X, self.vectorizer.transform(X))

    def _finish(self, raw, table):
        if self.library == "lightgbm":  # It refuses names with punctuation.
            return table.set_axis(range(table.shape[1]), axis=1)
        for column in table.select_dtypes(exclude=["number", "bool"]):
            cells = (raw if column in self.prose else table)[column]
            table[column] = cells.astype("string").fillna("").astype(object)
        return table


def main(action, model_path, path, target):
    import lightgbm

    table = pd.read_csv(path, parse_dates=["day"])
    y = table.pop(target)
    table["day"] = table["day"].astype("int64")
    table = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
    if action == "predict":
        yes = lightgbm.Booster(model_file=model_path).predict(table).astype("float32")
        answers = pd.DataFrame({"label": yes > 0.5, "no": 1 - yes, "yes": yes})
        sys.stdout.write(answers.to_csv(index=False))
        return
    from sklearn.metrics import log_loss

    model = lightgbm.LGBMClassifier(verbose=-1, n_jobs=-1).fit(table[HELD_ROWS:], y[HELD_ROWS:])
    model.booster_.save_model(model_path)
    print(f"log loss {log_loss(y[:HELD_ROWS], model.predict_proba(table[:HELD_ROWS])):.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
