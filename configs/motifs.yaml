# Graphs whose labels follow from structure alone, and whose true edges are known.
name: motifs
dataset: tree_cycles
split: {kind: random, train: 0.8, val: 0.1, seed: per_seed}
grid:
  dataset: [ba_shapes, tree_cycles, tree_grid]
seeds: [0, 1, 2]
