"""What comes next in a case, what precedes an outcome, and which cases are alike."""
