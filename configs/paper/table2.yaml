# G-CENSOR's Table 2: accuracy on a random split. 216 cells and 22,680 fits, for a cluster.
# The settings and search ranges are appendix E.3's. It gives no number of epochs or trials.
# gcensor results JOB --format latex --baseline supervised
name: paper-table2
dataset: cora_ml
# The paper states no label share. For the 50/30/20 of the authors' later code, add
# --set split.train=0.5 --set split.val=0.3
split: {kind: random, train: 0.1, val: 0.1, seed: per_seed}
inputs: {edges: false, labels: false, scale: false}  # as in the papers
encoder: {layers: 2}
train: {lr: 0.01, batch_size: 64, fanout: 64, epochs: 100, patience: 20, monitor: accuracy}
method: {scorer: learned}  # for gcensor: the scorer that is nearest to the paper's
grid:
  dataset: [citeseer, computers, cora_full, cora_ml, dblp, flickr, photo, pubmed]
  encoder.name: [sage, gat, gin]
  method.name: [supervised, mvgrl, grace, gca, bgrl, rgcl, autogcl, gcensor_paper, gcensor]
search:
  trials: 20
  # The paper states neither, and supervised needs something to spend the same trials on.
  space:
    encoder.hidden: {choice: [64, 128, 256]}
    encoder.dropout: {uniform: [0.1, 0.7]}
  space_by_method:
    mvgrl:
      method.weight: &weight {uniform: [0.1, 0.9]}
    grace: &node_contrast
      method.weight: *weight
      method.edge_drop: &edge_drop {choice: [0.1, 0.2, 0.3, 0.4]}
      method.tau: &tau {choice: [0.1, 0.2]}
    gca: *node_contrast
    bgrl: {method.weight: *weight, method.edge_drop: *edge_drop}
    rgcl: {method.weight: *weight, method.tau: *tau}
    autogcl: {method.weight: *weight, method.tau: *tau}
    gcensor_paper:
      method.alpha: {loguniform: [0.00001, 0.1]}
      method.margin: &margin {choice: [0.1, 0.5]}
      method.tau: &view_tau {choice: [0.05, 0.1, 0.15, 0.2]}
      method.beta: &beta {uniform: [0.1, 0.5]}
    # Its alpha weighs a budget rather than the size, so the paper's range does not apply.
    gcensor: {method.margin: *margin, method.tau: *view_tau, method.beta: *beta}
seeds: [0, 1, 2, 3, 4]
# The paper's OOM is over 32 GB, and its TLE over 1,000 s an epoch: here, for all 100 epochs.
# memory_gb limits the host's memory. A GPU's own size limits the rest.
resources: {cpus: 4, gpus: 1, memory_gb: 32, minutes: 1667}
