# G-CENSOR beside its baselines on Cora_ML. Every cell gets the same split, seeds and trials.
name: citations
dataset: cora_ml
split: {kind: random, train: 0.1, val: 0.1, seed: 0}
grid:
  method.name: [mlp, supervised, gcensor_paper, gcensor]
search:
  trials: 8
  metric: accuracy
  space:
    train.lr: {loguniform: [0.001, 0.02]}
    encoder.input_dropout: {uniform: [0.0, 0.6]}
seeds: [0, 1, 2]
