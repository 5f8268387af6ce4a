# Each encoder with and without G-CENSOR, on a new random split for each seed.
name: encoders
dataset: cora_ml
split: {kind: random, train: 0.1, val: 0.1, seed: per_seed}
grid:
  encoder.name: [sage, gat, gin, gcn]
  method.name: [supervised, gcensor]
seeds: [0, 1, 2]
