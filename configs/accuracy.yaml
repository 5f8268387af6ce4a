# The default settings on the citation and co-purchase graphs, at 10/10/80.
name: accuracy
dataset: cora_ml
split: {kind: random, train: 0.1, val: 0.1, seed: per_seed}
grid:
  dataset: [computers, photo, pubmed, dblp, cora_ml, citeseer]
  method.name: [gcensor, supervised]
seeds: [0, 1, 2]
