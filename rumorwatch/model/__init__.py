"""Networks, features, training and the model file."""

import warnings

# torch-geometric sets this off when it is imported, and our users can do nothing about it.
warnings.filterwarnings("ignore", r"`torch\.jit\.script` is ")
