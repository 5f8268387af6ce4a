# Compare with baselines
# G-CENSOR beside a plain GNN and a model without edges, on the same split and seeds.
dataset: planted
grid:
  method.name: [mlp, supervised, gcensor]
seeds: [0, 1, 2]
