"""What judges each answer: checks and dimensions."""
