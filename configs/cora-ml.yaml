# One G-CENSOR model on Cora_ML with the default settings.
name: cora
dataset: cora_ml
