# Graphs whose labels follow from structure alone, and whose true edges are known.
# Also for the datasets ba_shapes and tree_grid.
name: motifs
dataset: tree_cycles
split: {kind: random, train: 0.8, val: 0.1, seed: per_seed, stratify: false}
inputs: {edges: false, labels: false, scale: false}  # as in the papers
# The features are constant, so the encoder must count neighbours, and dropout would blur the counts.
encoder: {name: gin, layers: 3, dropout: 0, input_dropout: 0, layer_norm: true, residual: true}
method:
  name: gcensor
  budget: overall  # a motif holds nearly all of a node's own edges, and few of the far ones
  keep: 0.35
  alpha: 0.1
  features: false
  sufficiency: 0
  beta: 0
  unlabelled: 0
train: {epochs: 300, patience: null}
seeds: [0, 1, 2]
