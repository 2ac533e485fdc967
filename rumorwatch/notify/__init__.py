"""Keeps each story's page firing in Alertmanager until a verdict or time ends it."""
