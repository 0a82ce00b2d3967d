"""What answers the samples: a model, a function, an HTTP application or a recording."""
