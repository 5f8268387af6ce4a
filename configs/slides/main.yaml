# The GCA slides' main table, for a cluster. Wiki-CS has its own splits: main-wiki-cs.yaml.
# gcensor results JOB --format latex --baseline raw_features
# supervised trains on labels, so it gets a table of its own.
name: slides-main
dataset: photo
split: {kind: random, train: 0.1, val: 0.1, seed: per_seed}
inputs: {edges: false, labels: false, scale: false}  # as in the papers
encoder: {layers: 2}
train: {monitor: accuracy}
grid:
  dataset: [computers, photo, coauthor_cs, coauthor_physics]
  # A grid crosses everything. The slides have only supervised under gat, and all rows under gcn.
  encoder.name: [gcn, gat]
  method:
    - {name: raw_features}
    - {name: node2vec}
    - {name: deepwalk}
    - {name: deepwalk, features: true}
    - {name: gae}
    - {name: vgae}
    - {name: dgi}
    - {name: gmi}
    - {name: mvgrl, protocol: linear_probe}
    - {name: gca, protocol: linear_probe, pool: null, centrality: degree}
    - {name: gca, protocol: linear_probe, pool: null, centrality: pagerank}
    - {name: gca, protocol: linear_probe, pool: null, centrality: eigenvector}
    - {name: supervised}
# The ranges span what the authors' code sets for its five graphs.
search:
  trials: 10
  space:
    train.lr: {loguniform: [0.0005, 0.1]}
  space_by_method:
    gca:
      train.epochs: {choice: [2000]}
      encoder.first_hidden: {choice: [512]}
      encoder.activation: {choice: [relu, prelu, rrelu]}
      method.projector: {choice: [64, 128, 256]}
      method.tau: {uniform: [0.2, 0.5]}
      method.edge_drop: {choice: [[0.2, 0.3], [0.6, 0.3], [0.3, 0.5], [0.4, 0.1]]}
      method.feature_drop: {choice: [[0.1, 0.1], [0.2, 0.3], [0.3, 0.4], [0.1, 0.4]]}
seeds: [0, 1, 2, 3, 4]
resources: {cpus: 4, gpus: 1, memory_gb: 32}
