"""Why a node got its label: the columns' contributions, a counterfactual and a summary."""
