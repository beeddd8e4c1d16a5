"""Energy, stress, Hessian and minimiser for any pair potential."""
