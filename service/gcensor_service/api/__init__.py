"""The REST API: thin routes over the desk, the registry and the predictors."""
