"""What each agent client loads, lists and withholds, and what a listing costs."""
