"""What is learned from many fits of the same judgments, such as the dimension and the error bars."""
