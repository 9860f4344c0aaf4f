"""`gated-mypy`, which takes mypy's command line and gives the gate's verdict, for editors."""
