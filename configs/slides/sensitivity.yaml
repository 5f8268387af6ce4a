# The GCA slides' sensitivity to its two probabilities, each the same in both views.
# The other settings are the authors' for Photo, with the cut-off of 0.7 on each adaptive chance.
# See sensitivity/ in the job's MLflow run.
name: slides-sensitivity
dataset: photo
split: {kind: random, train: 0.1, val: 0.1, seed: per_seed}
inputs: {edges: false, labels: false, scale: false}  # as in the papers
method: {name: gca, protocol: linear_probe, pool: null, tau: 0.3, projector: 64}
encoder: {name: gcn, layers: 2, first_hidden: 512, hidden: 256, activation: relu}
train: {epochs: 2000, lr: 0.1, monitor: accuracy}
grid:
  method.edge_drop: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
  method.feature_drop: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
seeds: [0, 1, 2, 3, 4]
resources: {cpus: 4, gpus: 1, memory_gb: 32}
