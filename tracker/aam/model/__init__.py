"""Statistical models of shape and appearance (Cootes et al. 2001), and what their points mean."""
