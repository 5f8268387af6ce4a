# Does G-CENSOR beat its own encoder at 10/10/80? The papers' inputs, and no search for any method.
# The second method is the control: pseudo-labels and all the rest, but random views.
name: random
dataset: cora_ml
split: {kind: random, train: 0.1, val: 0.1, seed: per_seed, stratify: false}
inputs: {edges: false, labels: false, scale: false}  # as in the papers
train: {monitor: accuracy}
grid:
  dataset: [computers, photo, pubmed, dblp, cora_ml, citeseer]
  method:
    - {name: gcensor, scorer: learned}
    - {name: gcensor, scorer: learned, views: random}
    - {name: gcensor_paper}
    - {name: supervised}
seeds: [0, 1, 2]
