"""The names of the age models and of the age classes."""

# What an age model estimates. It equals the time since the quench only for a sudden, passive one.
PASSIVE_AGE = "the age of a passive quench with the same structure"
AGE_MODELS = {
    "structure": "Energy and virial of each kind of pair, as the heat is taken out of the frame.",
    "pairs": "The three g(r) of the frame as it is, and nothing else.",
    "energy": "The potential energy of the frame as it is, and nothing else.",
    "paper": "The paper's model M: a perceptron of twelve layers that classifies ĝ(r).",
}
TRAINED_AGES = (1, 10_000)
PAPER_SIZE = 10_000
AGE_MODEL_SIZES = (1_000, PAPER_SIZE)  # the N for which runs, results and models ship
AGE_CLASSES = ("liquid", "1–10", "10–10²", "10²–10³", "10³–10⁴")
REGION_WIDTH = 3.0  # of the Gaussian over which local ages are smoothed: about 140 particles
