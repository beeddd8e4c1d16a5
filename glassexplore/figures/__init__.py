"""Figure declarations. Each defines a figure's data, plot, table and generated code once."""
