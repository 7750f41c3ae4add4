"""What each operator must compute, in plain NumPy, with derived error bounds."""
