"""Order beyond g(r): the structure factor, Voronoi cells and the ψ6 correlation."""
