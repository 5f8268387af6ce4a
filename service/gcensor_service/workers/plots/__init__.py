"""Pictures for MLflow."""
