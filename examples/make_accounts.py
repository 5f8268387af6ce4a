"""Write the tables of a made-up bank, in which fraud runs in small rings.

accounts.csv and payments.csv are its first export. An account's own columns say little. What gives
a fraudster away is the payments: large transfers, which go round a ring of accounts several times
within a few days. Honest accounts make large transfers too, and repeat their payments, so no single
column tells the two apart.

accounts-2.csv and payments-2.csv are the export of a week later. A partner has brought in new
customers, and the rings among them work in a new way, with many small card payments.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

RING_SIZE = 6
rng = np.random.default_rng(0)


@dataclass
class Wave:
    """Some accounts, and how they pay."""

    numbers: range
    opened: tuple[str, int]  # the first date, and the number of days
    paying: tuple[str, int]
    ring_transfers: float  # the share of a ring's payments that are transfers
    ring_amount: float  # a typical one
    ring_rounds: tuple[int, int]
    channel: str | None = None


def payments(pairs: np.ndarray, transfers: float, size: float, dates: np.ndarray) -> pd.DataFrame:
    """One for each of `pairs`. `transfers` is their share, and `size` the typical amount."""
    return pd.DataFrame(
        {
            "payer": [f"{number:05d}" for number in pairs[:, 0]],
            "payee": [f"{number:05d}" for number in pairs[:, 1]],
            "type": np.where(rng.random(len(pairs)) < transfers, "transfer", "card"),
            "amount": rng.lognormal(np.log(size), 1, len(pairs)).round(2),
            "date": dates,
        }
    )


def accounts_of(wave: Wave, rings: np.ndarray) -> pd.DataFrame:
    count, fraud = len(wave.numbers), np.isin(wave.numbers, rings)

    def chance(if_fraud: float, otherwise: float) -> np.ndarray:
        return rng.random(count) < np.where(fraud, if_fraud, otherwise)

    table = pd.DataFrame(
        {
            "account": [f"{number:05d}" for number in wave.numbers],
            "email": [f"user{number}@example.com" for number in rng.permutation(wave.numbers)],
            "opened": np.datetime64(wave.opened[0]) + rng.integers(wave.opened[1], size=count),
            "channel": np.where(chance(0.5, 0.35), "app", rng.choice(["web", "branch"], count)),
            "verified": np.where(chance(0.65, 0.8), "yes", "no"),
            "balance": np.where(chance(0.1, 0.1), np.nan, rng.lognormal(7 - 0.4 * fraud)).round(2),
            "night_logins": rng.poisson(2 + 0.7 * fraud),
            "status": np.where(chance(0.2, 0.2), "", np.where(fraud, "fraud", "honest")),
        }
    )
    return table.assign(channel=wave.channel) if wave.channel else table


def payments_of(wave: Wave, rings: np.ndarray) -> pd.DataFrame:
    first, days = np.datetime64(wave.paying[0]), wave.paying[1]
    everyday = rng.integers(wave.numbers.start, wave.numbers.stop, (2 * len(wave.numbers), 2))
    everyday = everyday.repeat(rng.geometric(0.6, len(everyday)), 0)
    steps = np.stack([rings, np.roll(rings, -1, 1)], 2).reshape(-1, 2)  # each pays the next
    rounds = rng.integers(*wave.ring_rounds, len(steps))
    start = first + rng.integers(days - 5, size=len(rings)).repeat(RING_SIZE).repeat(rounds)
    honest = payments(everyday, 0.3, 60, first + rng.integers(days, size=len(everyday)))
    dates = start + rng.integers(5, size=len(start))
    circling = payments(steps.repeat(rounds, 0), wave.ring_transfers, wave.ring_amount, dates)
    return pd.concat([honest, circling]).sort_values(["date", "payer"])


WAVES = {
    "": Wave(range(3000), ("2023-01-01", 730), ("2025-01-01", 365), 0.9, 400, (1, 4)),
    "-2": Wave(range(3000, 4020), ("2026-01-01", 1), ("2026-01-01", 7), 0.1, 8, (2, 5), "partner"),
}
all_accounts, all_payments = [], []
for suffix, wave in WAVES.items():
    rings = rng.permutation(wave.numbers)[: len(wave.numbers) // 10].reshape(-1, RING_SIZE)
    all_accounts.append(accounts_of(wave, rings))
    all_payments.append(payments_of(wave, rings))
    pd.concat(all_accounts).to_csv(f"accounts{suffix}.csv", index=False)
    pd.concat(all_payments).to_csv(f"payments{suffix}.csv", index=False)
