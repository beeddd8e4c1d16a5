"""The colours of species and other categories."""

# Okabe and Ito's colours, without black and yellow, which vanish on a dark or a light page.
CATEGORY_COLORS = ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7"]
