# Every joint method with SAGE at 10/10/80. Default settings, and no search for any method.
name: joint
dataset: cora_ml
split: {kind: random, train: 0.1, val: 0.1, seed: per_seed, stratify: false}
inputs: {edges: false, labels: false, scale: false}  # as in the papers
train: {monitor: accuracy}
method: {scorer: learned}  # for gcensor: the scorer that is nearest to the paper's
grid:
  dataset: [cora_ml, citeseer]
  method.name: [supervised, mvgrl, grace, gca, bgrl, rgcl, autogcl, gcensor_paper, gcensor]
seeds: [0, 1, 2]
