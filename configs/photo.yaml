# One G-CENSOR model on Amazon Photo with the default settings.
name: photo
dataset: photo
