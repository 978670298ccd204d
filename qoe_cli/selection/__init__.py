"""What held-out data chooses. There is one way to draw folds, one comparison and one search."""
