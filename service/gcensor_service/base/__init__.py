"""What every other layer may use: settings, errors and the API's types."""
