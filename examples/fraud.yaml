name: fraud
dataset: accounts
split: {kind: random, train: 0.6, val: 0.2}
encoder: {name: gin, layers: 1, input_dropout: 0}  # gin sums, so it can count odd neighbours
train: {epochs: 30, class_weights: balanced}
search: {trials: 2, metric: pr_auc}
