"""Made-up customers and raters for the example project. All that follows from them is real."""
