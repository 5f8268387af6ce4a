# Every linear_probe method on Photo, on one split. No search, and at most 15 minutes each.
# The methods with two views have the rates that GCA's authors give for Photo.
name: probes
dataset: photo
split: {kind: random, train: 0.1, val: 0.1, seed: 0, stratify: false}
inputs: {edges: false, labels: false, scale: false}  # as in the papers
train: {monitor: accuracy}
grid:
  method:
    - {name: raw_features}
    - {name: node2vec}
    - {name: deepwalk}
    - {name: deepwalk, features: true}
    - {name: gae}
    - {name: vgae}
    - {name: graphsage_unsupervised}
    - {name: dgi}
    - {name: gmi}
    - {name: mvgrl, protocol: linear_probe}
    - {name: bgrl, protocol: linear_probe, edge_drop: [0.3, 0.5], feature_drop: 0.1}
    - {name: grace, protocol: linear_probe, edge_drop: [0.3, 0.5], feature_drop: 0.1}
    - {name: gca, protocol: linear_probe, edge_drop: [0.3, 0.5], feature_drop: 0.1}
resources: {minutes: 15}
seeds: [0]
