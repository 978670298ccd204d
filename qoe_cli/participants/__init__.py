"""What may differ between people. Each model mirrors a file of conf/participants."""
