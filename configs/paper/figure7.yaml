# G-CENSOR's Figure 7: sensitivity to alpha, beta, delta (margin) and tau, with SAGE and GIN.
# One setting moves at a time, over appendix E.3's range; margin also takes 0.05. The paper plots
# medians, and these are means over the seeds. See sensitivity/ in the job's MLflow run.
name: paper-figure7
dataset: cora_ml
# The paper states no label share. For the 50/30/20 of the authors' later code, add
# --set split.train=0.5 --set split.val=0.3
split: {kind: random, train: 0.1, val: 0.1, seed: per_seed}
inputs: {edges: false, labels: false, scale: false}  # as in the papers
encoder: {layers: 2}
train: {lr: 0.01, batch_size: 64, fanout: 64, epochs: 100, patience: 20, monitor: accuracy}
grid:
  dataset: [citeseer, computers, cora_full, cora_ml, dblp, flickr, photo, pubmed]
  encoder.name: [sage, gin]
  method:
    - {name: supervised}
    # Around its defaults: alpha 0.01, beta 0.3, margin 0.1 and tau 0.1.
    - {name: gcensor_paper}
    - {name: gcensor_paper, alpha: 0.00001}
    - {name: gcensor_paper, alpha: 0.0001}
    - {name: gcensor_paper, alpha: 0.001}
    - {name: gcensor_paper, alpha: 0.005}
    - {name: gcensor_paper, alpha: 0.05}
    - {name: gcensor_paper, alpha: 0.1}
    - {name: gcensor_paper, beta: 0.1}
    - {name: gcensor_paper, beta: 0.2}
    - {name: gcensor_paper, beta: 0.4}
    - {name: gcensor_paper, beta: 0.5}
    - {name: gcensor_paper, margin: 0.05}
    - {name: gcensor_paper, margin: 0.5}
    - {name: gcensor_paper, tau: 0.05}
    - {name: gcensor_paper, tau: 0.15}
    - {name: gcensor_paper, tau: 0.2}
    # Around alpha 1, which here weighs a budget, beta 0.1, margin 0.1 and tau 0.1.
    - {name: gcensor, scorer: learned}
    - {name: gcensor, scorer: learned, alpha: 0.1}
    - {name: gcensor, scorer: learned, alpha: 10}
    - {name: gcensor, scorer: learned, beta: 0.2}
    - {name: gcensor, scorer: learned, beta: 0.3}
    - {name: gcensor, scorer: learned, beta: 0.4}
    - {name: gcensor, scorer: learned, beta: 0.5}
    - {name: gcensor, scorer: learned, margin: 0.05}
    - {name: gcensor, scorer: learned, margin: 0.5}
    - {name: gcensor, scorer: learned, tau: 0.05}
    - {name: gcensor, scorer: learned, tau: 0.15}
    - {name: gcensor, scorer: learned, tau: 0.2}
seeds: [0, 1, 2, 3, 4]
# The paper's OOM is over 32 GB, and its TLE over 1,000 s an epoch: here, for all 100 epochs.
# memory_gb limits the host's memory. A GPU's own size limits the rest.
resources: {cpus: 4, gpus: 1, memory_gb: 32, minutes: 1667}
