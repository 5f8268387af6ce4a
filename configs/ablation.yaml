# gcensor without each of its loss terms and scorer inputs in turn.
name: ablation
dataset: cora_ml
split: {kind: random, train: 0.1, val: 0.1, seed: per_seed, stratify: false}
inputs: {edges: false, labels: false, scale: false}  # as in the papers
grid:
  method:
    - {name: gcensor}
    - {name: gcensor, prediction: 0}
    - {name: gcensor, sufficiency: 0}
    - {name: gcensor, rank: 0}
    - {name: gcensor, alpha: 0}
    - {name: gcensor, beta: 0}
    - {name: gcensor, pseudo: 0}
    - {name: gcensor, unlabelled: 0}
    - {name: gcensor, evidence: false}
    - {name: gcensor, features: false}
    - {name: gcensor, walk: false}
    - {name: gcensor_paper}
seeds: [0, 1, 2]
