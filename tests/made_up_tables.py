"""Seeded tables with the structures that flatter a score or spoil a fit."""

import numpy as np
import pandas as pd


def snapshots(n_customers, seed, months=6):
    """Monthly rows of each customer, whose label `left` is the same in all."""
    rng = np.random.default_rng(seed)
    age, use = rng.integers(18, 80, n_customers), rng.normal(size=n_customers)
    plan = rng.choice(["basic", "plus", "pro"], n_customers)
    logits = -1.1 + 0.8 * use - (age - 50) / 30 + 0.6 * (plan == "basic")
    customers = pd.DataFrame(
        {
            "customer": [f"C{seed + 1}{i:05}" for i in rng.permutation(n_customers)],
            "age": age,
            "income": rng.lognormal(10, 0.5, n_customers).round(),
            "plan": plan,
            "use": use,
            "left": rng.logistic(size=n_customers) < logits,
        }
    )
    table = customers.loc[customers.index.repeat(months)].reset_index(drop=True)
    table["use"] += rng.normal(0, 0.5, len(table))
    return table.assign(month=np.tile(np.arange(months), n_customers))


def panel(n_people, seed):
    """Eight years of each person's `wage`, much of which is the person's own."""
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(n_people), 8)
    school, year = rng.integers(8, 18, n_people)[person], np.tile(np.arange(2010, 2018), n_people)
    own = rng.normal(0, 0.4, n_people)[person] + rng.normal(0, 0.2, len(person))
    return pd.DataFrame(
        {
            "person": [f"p{seed}-{i}" for i in person],
            "school": school,
            "year": year,
            "hours": rng.normal(40, 5, len(person)),
            "wage": 0.09 * school + 0.06 * (year - 2010) + own,
        }
    )


def houses(n_rows, seed):
    rng = np.random.default_rng(seed)
    area, town = rng.lognormal(4.8, 0.35, n_rows), rng.integers(4, size=n_rows)
    price = 2500 * area * (1 + town / 5) * rng.lognormal(0, 0.12, n_rows)
    towns = np.array(["Aalst", "Brno", "Cork", "Dijon"])
    return pd.DataFrame({"area": area.round(1), "town": towns[town], "price": price.round(-2)})
