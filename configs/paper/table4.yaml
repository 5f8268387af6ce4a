# G-CENSOR's Table 4: seconds per epoch, with appendix E.3's settings and no search.
# The paper averages the three encoders, which the results list apart.
# gcensor results JOB --format latex --metric seconds_per_epoch
name: paper-table4
dataset: cora_ml
# The paper states no label share. For the 50/30/20 of the authors' later code, add
# --set split.train=0.5 --set split.val=0.3
split: {kind: random, train: 0.1, val: 0.1, seed: per_seed}
inputs: {edges: false, labels: false, scale: false}  # as in the papers
encoder: {layers: 2}
train: {lr: 0.01, batch_size: 64, fanout: 64, epochs: 10, patience: null, monitor: accuracy}
method: {scorer: learned}  # for gcensor: the scorer that is nearest to the paper's
grid:
  dataset: [citeseer, computers, cora_full, cora_ml, dblp, flickr, photo, pubmed]
  encoder.name: [sage, gat, gin]
  method.name: [supervised, mvgrl, grace, gca, bgrl, rgcl, autogcl, gcensor_paper, gcensor]
seeds: [0, 1, 2, 3, 4]
# The paper's OOM is over 32 GB, and its TLE over 1,000 s an epoch: here, for all 10 epochs.
# memory_gb limits the host's memory. A GPU's own size limits the rest.
resources: {cpus: 4, gpus: 1, memory_gb: 32, minutes: 167}
