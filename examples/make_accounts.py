"""Write accounts.csv and payments.csv: a made-up bank in which fraud runs in small rings.

A fraudster's own columns look only a little odd. What gives one away is dealing with several
accounts that are odd in the same way.
"""

import numpy as np
import pandas as pd

ACCOUNTS, RINGS, RING_SIZE = 3000, 50, 6
rng = np.random.default_rng(0)

rings = rng.permutation(ACCOUNTS)[: RINGS * RING_SIZE].reshape(RINGS, RING_SIZE)
fraud = np.isin(np.arange(ACCOUNTS), rings)
ids = np.array([f"{number:05d}" for number in range(ACCOUNTS)])


def chance(if_fraud: float, otherwise: float) -> np.ndarray:
    return rng.random(ACCOUNTS) < np.where(fraud, if_fraud, otherwise)


pd.DataFrame(
    {
        "account": ids,
        "email": [f"user{number}@example.com" for number in rng.permutation(ACCOUNTS)],
        "opened": np.datetime64("2023-01-01") + rng.integers(730, size=ACCOUNTS),
        "channel": np.where(chance(0.7, 0.35), "app", rng.choice(["web", "branch"], ACCOUNTS)),
        "verified": np.where(chance(0.5, 0.8), "yes", "no"),
        "balance": np.where(chance(0.1, 0.1), np.nan, rng.lognormal(7 - 0.8 * fraud)).round(2),
        "night_logins": rng.poisson(2 + 1.5 * fraud),
        "status": np.where(chance(0.2, 0.2), "", np.where(fraud, "fraud", "honest")),
    }
).to_csv("accounts.csv", index=False)

inside = np.vstack([rings[:, [a, b]] for a in range(RING_SIZE) for b in range(a)])
ordinary = rng.integers(ACCOUNTS, size=(2 * ACCOUNTS, 2))
payer, payee = rng.permutation(np.vstack([inside[rng.random(len(inside)) < 0.8], ordinary])).T
amounts = rng.lognormal(4, size=len(payer)).round(2)
pd.DataFrame({"payer": ids[payer], "payee": ids[payee], "amount": amounts}).to_csv(
    "payments.csv", index=False
)
