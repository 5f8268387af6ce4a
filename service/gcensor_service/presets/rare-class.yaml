# A rare class
# For fraud and the like: weighs all classes alike, and chooses by precision and recall.
dataset: planted
train:
  class_weights: balanced
search:
  trials: 6
  metric: pr_auc
