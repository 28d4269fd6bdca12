"""The `outplay` command."""
