# Spurious neighbours agree with the label in training and validation, but not in the test set.
name: planted-shift
dataset: planted
inputs: {edges: false, labels: false}  # its edges have no data, and no neighbour has a label
encoder: {layers: 1, dropout: 0.2, input_dropout: 0}
method:
  name: gcensor
  predict_on: positive
  keep: 0.3
  temperature: 2
  # The raw view is never served, and learning from it would reward the spurious neighbours.
  prediction: 0
  beta: 0
  # Both follow the model's own predictions, and so lead the scorer into the model's mistake.
  evidence: false
  unlabelled: 0
train: {lr: 0.01, monitor: loss, min_epochs: 15}
seeds: [0, 1, 2]
