# A tuned model
# Searches the settings on validation nodes, then trains the winner three times.
dataset: planted
method:
  name: gcensor
search:
  trials: 12
  space:
    train.lr: {loguniform: [0.001, 0.02]}
    encoder.dropout: {uniform: [0.1, 0.7]}
seeds: [0, 1, 2]
