"""What validation data chooses: the start, the strength, the loss, the dimension and the model of participants."""
