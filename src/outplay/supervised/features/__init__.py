"""Front ends: features that are found in the training inputs, without their labels."""
