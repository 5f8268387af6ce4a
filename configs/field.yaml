# Default settings on graphs like those that users bring. Upload each under its name first.
# Every result cell has boosted trees on the same split among its baselines.
name: field
dataset: amlsim
grid:
  dataset: [amlsim, tolokers, twitch, email, imdb, bitcoin_otc]
seeds: [0, 1, 2]
