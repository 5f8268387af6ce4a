name: fraud
dataset: accounts
