name: fraud
dataset: accounts
split: {kind: random, train: 0.6, val: 0.2}
encoder: {layers: 1, input_dropout: 0}
train: {epochs: 40, class_weights: balanced}
search: {trials: 4, metric: pr_auc}
