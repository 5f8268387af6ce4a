# Misleading neighbours
# Predicts from the positive view alone, for neighbours that help in training but not later.
dataset: planted
encoder: {layers: 1, dropout: 0.2, input_dropout: 0}
method:
  name: gcensor
  predict_on: positive
  keep: 0.3  # about this share of the edges is causal
  temperature: 2
  # Learning from all edges, or from its own predictions, would reward the misleading ones.
  prediction: 0
  beta: 0
  evidence: false
  unlabelled: 0
train: {lr: 0.01, monitor: loss, min_epochs: 15}
