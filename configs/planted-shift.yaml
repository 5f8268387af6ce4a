# Spurious neighbours agree with the label in training and validation, but not in the test set.
name: planted-shift
dataset: planted
grid:
  method.name: [gcensor, supervised]
seeds: [0, 1, 2]
