# A rare class
# For fraud and the like: flags more of the rare class, at the price of more false alarms.
dataset: planted
train:
  class_weights: balanced
search:
  trials: 6
