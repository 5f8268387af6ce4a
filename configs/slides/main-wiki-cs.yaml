# The Wiki-CS column of main.yaml, on its 20 stored splits.
name: slides-main-wiki-cs
dataset: wiki_cs
split: {kind: given, seed: per_seed}
inputs: {edges: false, labels: false, scale: false}  # as in the papers
encoder: {layers: 2}
train: {monitor: accuracy}
grid:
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
seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19]
resources: {cpus: 4, gpus: 1, memory_gb: 32}
