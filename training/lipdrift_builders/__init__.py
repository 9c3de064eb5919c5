"""Programs that rebuild the files which come trained. They are run from a checkout, not shipped."""
