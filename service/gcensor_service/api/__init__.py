"""The REST API: thin routes over the job manager, the registry and the predictors."""
