"""Write accounts.csv and payments.csv: a made-up bank in which fraud runs in small rings.

An account's own columns say little. What gives a fraudster away is the payments: large transfers,
which go round a ring of accounts several times within a few days. Honest accounts make large
transfers too, and repeat their payments, so no single column tells the two apart.
"""

import numpy as np
import pandas as pd

ACCOUNTS, RINGS, RING_SIZE, DAYS = 3000, 50, 6, 365
rng = np.random.default_rng(0)

rings = rng.permutation(ACCOUNTS)[: RINGS * RING_SIZE].reshape(RINGS, RING_SIZE)
fraud = np.isin(np.arange(ACCOUNTS), rings)
ids = np.array([f"{number:05d}" for number in range(ACCOUNTS)])


def chance(if_fraud: float, otherwise: float) -> np.ndarray:
    return rng.random(ACCOUNTS) < np.where(fraud, if_fraud, otherwise)


def payments(pairs: np.ndarray, transfers: float, size: float, days: np.ndarray) -> pd.DataFrame:
    """One for each of `pairs`. `transfers` is their share, and `size` the typical amount."""
    return pd.DataFrame(
        {
            "payer": ids[pairs[:, 0]],
            "payee": ids[pairs[:, 1]],
            "type": np.where(rng.random(len(pairs)) < transfers, "transfer", "card"),
            "amount": rng.lognormal(np.log(size), 1, len(pairs)).round(2),
            "date": np.datetime64("2025-01-01") + days,
        }
    )


pd.DataFrame(
    {
        "account": ids,
        "email": [f"user{number}@example.com" for number in rng.permutation(ACCOUNTS)],
        "opened": np.datetime64("2023-01-01") + rng.integers(730, size=ACCOUNTS),
        "channel": np.where(chance(0.5, 0.35), "app", rng.choice(["web", "branch"], ACCOUNTS)),
        "verified": np.where(chance(0.65, 0.8), "yes", "no"),
        "balance": np.where(chance(0.1, 0.1), np.nan, rng.lognormal(7 - 0.4 * fraud)).round(2),
        "night_logins": rng.poisson(2 + 0.7 * fraud),
        "status": np.where(chance(0.2, 0.2), "", np.where(fraud, "fraud", "honest")),
    }
).to_csv("accounts.csv", index=False)

everyday = rng.integers(ACCOUNTS, size=(2 * ACCOUNTS, 2))
everyday = everyday.repeat(rng.geometric(0.6, len(everyday)), 0)
steps = np.stack([rings, np.roll(rings, -1, 1)], 2).reshape(-1, 2)  # each pays the next
rounds = rng.integers(1, 4, len(steps))
start = rng.integers(DAYS - 5, size=RINGS).repeat(RING_SIZE).repeat(rounds)
pd.concat(
    [
        payments(everyday, 0.3, 60, rng.integers(DAYS, size=len(everyday))),
        payments(steps.repeat(rounds, 0), 0.9, 400, start + rng.integers(5, size=len(start))),
    ]
).sort_values(["date", "payer"]).to_csv("payments.csv", index=False)
