"""Linear codes over Z_q and their trellises."""
