"""Models of where a glass will yield under quasistatic shear."""
