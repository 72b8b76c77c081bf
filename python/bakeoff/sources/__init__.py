"""Code that several backends' steps and adapters share, one module for each kind of source."""
