# Misleading neighbours
# Learns which edges the labels depend on, and predicts from those alone.
dataset: planted
method: {name: gcensor, scorer: gate}
