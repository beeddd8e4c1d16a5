"""The input features of the models."""
