"""What `lipdrift recognize` does once its options are parsed."""
