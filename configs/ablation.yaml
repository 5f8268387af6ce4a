# gcensor's learned scorer without each of its loss terms and scorer inputs in turn.
name: ablation
dataset: cora_ml
split: {kind: random, train: 0.1, val: 0.1, seed: per_seed, stratify: false}
inputs: {edges: false, labels: false, scale: false}  # as in the papers
grid:
  method:
    - {name: gcensor, scorer: learned}
    - {name: gcensor, scorer: learned, prediction: 0}
    - {name: gcensor, scorer: learned, sufficiency: 0}
    - {name: gcensor, scorer: learned, rank: 0}
    - {name: gcensor, scorer: learned, alpha: 0}
    - {name: gcensor, scorer: learned, beta: 0}
    - {name: gcensor, scorer: learned, pseudo: 0}
    - {name: gcensor, scorer: learned, unlabelled: 0}
    - {name: gcensor, scorer: learned, evidence: false}
    - {name: gcensor, scorer: learned, features: false}
    - {name: gcensor, scorer: learned, walk: false}
    - {name: gcensor_paper}
seeds: [0, 1, 2]
