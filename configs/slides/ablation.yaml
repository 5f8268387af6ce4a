# The GCA slides' ablation, for a cluster. Wiki-CS has its own splits: ablation-wiki-cs.yaml.
# gcensor results JOB --format latex --baseline 0
name: slides-ablation
dataset: photo
split: {kind: random, train: 0.1, val: 0.1, seed: per_seed}
inputs: {edges: false, labels: false, scale: false}  # as in the papers
method: {name: gca, protocol: linear_probe, pool: null}
encoder: {name: gcn, layers: 2, first_hidden: 512, hidden: 256}
train: {epochs: 2000, monitor: accuracy}
grid:
  dataset: [computers, photo, coauthor_cs, coauthor_physics]
  method.topology: [uniform, adaptive]
  method.attributes: [uniform, adaptive]
# The ranges span what the authors' code sets for its five graphs.
search:
  trials: 10
  space:
    train.lr: {loguniform: [0.0005, 0.1]}
    encoder.activation: {choice: [relu, prelu, rrelu]}
    method.projector: {choice: [64, 128, 256]}
    method.tau: {uniform: [0.2, 0.5]}
    method.edge_drop: {choice: [[0.2, 0.3], [0.6, 0.3], [0.3, 0.5], [0.4, 0.1]]}
    method.feature_drop: {choice: [[0.1, 0.1], [0.2, 0.3], [0.3, 0.4], [0.1, 0.4]]}
seeds: [0, 1, 2, 3, 4]
resources: {cpus: 4, gpus: 1, memory_gb: 32}
