# The three methods on the out-of-distribution split. No search; few epochs at the paper's rate.
# A sixth of the larger cluster trains, which is about the tenth of all nodes of accuracy.yaml.
name: cluster
dataset: cora_ml
split: {kind: cluster, train: 0.1, val: 0.5, seed: per_seed, stratify: false}
inputs: {edges: false, labels: false, scale: false}  # as in the papers
train: {epochs: 15, patience: 5, lr: 0.01, monitor: accuracy}
method: {scorer: learned}  # for gcensor: the scorer that is nearest to the paper's
grid:
  dataset: [computers, photo, pubmed, dblp, cora_ml, citeseer]
  method.name: [gcensor, gcensor_paper, supervised]
seeds: [0, 1, 2]
