# The three methods at 50/30/20, the split of the authors' later code. No search.
name: more-labels
dataset: cora_ml
split: {kind: random, train: 0.5, val: 0.3, seed: per_seed, stratify: false}
inputs: {edges: false, labels: false, scale: false}  # as in the papers
train: {epochs: 50, patience: 10, monitor: accuracy}
method: {scorer: learned}  # for gcensor: the scorer that is nearest to the paper's
grid:
  dataset: [cora_ml, citeseer]
  method.name: [supervised, gcensor_paper, gcensor]
seeds: [0, 1, 2]
