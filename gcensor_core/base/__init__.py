"""What every other layer may use: errors, settings, sealed files and plugins."""
