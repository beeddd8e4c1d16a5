"""SHAP values and partial dependence for any model."""
