"""Active appearance models (Cootes et al. 2001): the model, its features, fitters and file."""
