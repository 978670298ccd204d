"""From settings to stored results: split, train, score and record, for one run or for a sweep."""
