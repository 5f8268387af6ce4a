# A quick look
# One short fit, to see a first explanation.
dataset: planted
# name: my-model  # by default, the dataset's name
method:
  name: gcensor
train:
  epochs: 20
  lr: 0.01
