"""Prints the median error of boosted trees that correct the estimate from the time network's features, on its folds.

Usage: trees.py FILE, where `kerncast evaluate --split time --features FILE` wrote the file.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor

FIRST_FEATURE = 9
SEEDS = [1, 2, 3]


def errors(launches: pd.DataFrame, seed: int) -> pd.Series:
    """Each launch is answered by trees that saw no program of its fold."""
    features = launches.columns[FIRST_FEATURE:]
    corrections = np.log(launches.measured / launches.estimated)
    predicted = pd.Series(0.0, launches.index)
    for fold in launches.fold.unique():
        asked = launches.fold == fold
        fitted = launches.use.str.contains("fitted") & ~asked
        programs = launches.program[fitted]
        trees = HistGradientBoostingRegressor(loss="absolute_error", max_iter=200, max_features=0.3, random_state=seed)
        trees.fit(launches[fitted][features], corrections[fitted], programs.map(programs.value_counts()) ** -0.5)
        predicted[asked] = trees.predict(launches[asked][features])
    return (np.exp(predicted - corrections) - 1).abs()


def main() -> None:
    for _, launches in pd.read_csv(sys.argv[1], keep_default_na=False).groupby("kind"):
        scored = launches.use.str.contains("scored")
        medians = [errors(launches, seed)[scored].groupby(launches.set[scored]).median() for seed in SEEDS]
        print((100 * pd.concat(medians, axis=1).mean(axis=1)).round(1).to_string())


if __name__ == "__main__":
    main()
