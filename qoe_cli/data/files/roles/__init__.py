"""What each column means, and the judgments or features that follow."""
